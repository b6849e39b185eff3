from workup.core.words import interval


def test_a_change_keeps_its_sign_however_small_and_other_figures_lose_it():
    assert interval(-0.004, -0.008, -0.0002, "+.3f") == "−0.004 (−0.008 to −0.000)"
    assert interval(0, -1e-12, 1e-12, "+.3f") == "+0.000 (+0.000 to +0.000)"
    assert interval(0.1, -0.001, 0.2) == "0.10 (0.00 to 0.20)"
