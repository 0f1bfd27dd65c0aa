from lagwise.reports.glance import Glance


def test_users_text_stays_text():
    glance = Glance("<b>A</b>", "B\x1b[2J leads.", {"<i>": "1 & 2"})
    assert glance.text() == "<b>A</b>\nB\\x1b[2J leads.\n  <i>  1 & 2"
    assert not any(raw in glance.html() for raw in ("<b>", "<i>", "\x1b", "1 & 2"))
    assert "&lt;b&gt;A" in glance.html()
