def test_config_names_the_file_of_each_value(world):
    api = world.repo("api")
    world.git(api, "config", "poly.install", "off")
    rows = [tuple(v.values()) for v in world.json("config")["config"]]
    assert ("poly.repo", str(api), str(world.home / ".gitconfig")) in rows
    assert ("poly.repo.api.install", "off", str(api / ".git/config")) in rows
    assert ("poly.trashDays", "30", "default") in rows
