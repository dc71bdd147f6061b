from gitpolytree.cli.main import main

main()
