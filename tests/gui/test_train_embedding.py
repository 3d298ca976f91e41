from rgbd_app.face.features.recipes import OWN_EMBEDDING
from rgbd_app.gui.models import train_tab
from rgbd_app.gui.models.workspace import ModelsWorkspace
from rgbd_app.model.store import open_model
from rgbd_app.model.training_settings import TrainingSettings


def test_an_own_embedding_is_ordered_only_while_it_is_shown(
    state, show, user, monkeypatch, tmp_path
):
    state.model = open_model()
    models = show(ModelsWorkspace(state))
    user.click(models, "Train")
    page, orders, file = models.train, [], tmp_path / "net.onnx"

    def record(work, request):
        orders.append(request)
        return lambda task: (True, "")

    monkeypatch.setattr(train_tab, "in_process", record)
    file.touch()
    user.click(page, "The Gallery")
    page.features.setCurrentText(OWN_EMBEDDING)
    user.click(page, "Train")
    assert "choose its ONNX file" in user.reads(page)
    user.click(page, "Choose a network")
    user.choose(file)
    page.embedding_input.setCurrentIndex(2)
    user.click(page, "Train")
    user.wait(lambda: not page.job.busy)
    page.features.setCurrentText("sift")
    user.click(page, "Settings")
    assert page.sparsity.isVisible()
    page.sparsity.setValue(0.05)
    page.coupling.setValue(0.0005)
    page.blocks.setCurrentText("code+outline")
    user.click(page, "Train")
    assert "has no outline block" in user.reads(page)
    page.blocks.setCurrentText("code")
    user.click(page, "Train")
    assert not page.embedding.isVisible()
    assert [order.settings for order in orders] == [
        TrainingSettings(embedding=file, embedding_input="raw"),
        TrainingSettings(features="sift", sparsity=0.05, coupling=0.0005, blocks=["code"]),
    ]
