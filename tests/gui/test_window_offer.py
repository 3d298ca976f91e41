from tests.support.embedding import served


def test_the_offer_installs_sface_in_one_click(launch, user, sface_file):
    driver = launch("demo")
    user.wait(lambda: "39 MB from huggingface.co" in user.reads(driver.live))
    with served(sface_file):
        driver.click("Download and Use")
        user.wait(lambda: driver.window.state.model.recipe.name == "sface")
    driver.click("Live")
    assert "huggingface.co" not in user.reads(driver.live)
