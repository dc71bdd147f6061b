def test_the_end_of_a_failed_commands_log_has_no_colour_codes(world):
    world.repo("api")
    world.config("poly.postCreate", r"printf '\033[1;31mit broke\033[0m\n'; false")
    assert "\n  it broke\n" in world.poly("new", "f", "--no-launch", code=1).stderr
