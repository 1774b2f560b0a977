def test_a_forgotten_pair_of_dashes_is_named(reticent):
    status, _, error = reticent("mcp", "--policy", "privacy-max", "python", "-m", "server")
    assert (status, "put -- before" in error) == (2, True)
