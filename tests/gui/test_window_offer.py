from tests.support.embedding import served


def test_the_offer_installs_sface_in_one_click(open_desk, user, sface_file):
    desk = open_desk("demo")
    user.wait(lambda: "39 MB from huggingface.co" in user.reads(desk.live))
    with served(sface_file):
        desk.click("Download and Use")
        user.wait(lambda: desk.window.state.model.recipe.name == "sface")
    desk.click("Live")
    assert "huggingface.co" not in user.reads(desk.live)
