import json
from copy import deepcopy

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from fod_ros import Detector, InputError
from fod_ros.datasets.labelled import Sample
from fod_ros.perception.letterbox import letterbox
from fod_ros.perception.runtimes import open_runtime
from fod_ros.training.augment import Cropper
from fod_ros.training.checkpoint import Checkpoint, Run, build_network
from fod_ros.training.cpu_layers import speed_up_on_cpu
from fod_ros.training.planning import plan_recipe
from fod_ros.training.recipe import FodNetRecipe
from fod_ros.training.team import Team
from fod_ros.training.trainer import Trainer, limit_threads
from fod_ros.training.transfer import begin_from, load_start


def disc_photo(folder, radius, size=(512, 384)):
    image, (x, y) = np.zeros((*size[::-1], 3), np.uint8), np.array(size) // 2
    cv2.circle(image, (int(x) + 20, int(y)), radius, (0, 0, 160), -1)
    cv2.imwrite(str(folder / "disc.png"), image)
    box = np.array([[x + 20 - radius, y - radius, x + 21 + radius, y + 1 + radius]]) / np.tile(size, 2)
    return [Sample(folder / "disc.png", box, np.zeros(1, int))]


@pytest.mark.parametrize(("kernel", "stride", "side"), [(5, 1, 8), (5, 2, 8), (3, 2, 8), (5, 2, 7)])
def test_the_quick_depthwise_gradients_equal_torchs(kernel, stride, side):
    torch.manual_seed(0)
    plain = torch.nn.Conv2d(6, 6, kernel, stride, kernel // 2, groups=6, bias=False)
    quick, image, gradients = deepcopy(plain), torch.randn(3, 6, side, side, requires_grad=True), []
    speed_up_on_cpu(quick)
    assert type(quick) is not type(plain)
    for layer in (plain, quick):
        gradients.append(torch.autograd.grad(layer(image).sin().sum(), (image, layer.weight)))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_quick_mish_equals_torchs():
    quick, values = torch.nn.Mish(), torch.linspace(-30, 30, 601, requires_grad=True)
    speed_up_on_cpu(quick)
    assert type(quick) is not torch.nn.Mish
    ours, theirs = quick(values), torch.nn.functional.mish(values)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), values) for each in (ours, theirs)))


def test_with_every_switch_off_a_crop_is_the_photo(tmp_path):
    off = {
        "zoom": 1,
        "stretch": 1,
        "flip": False,
        **dict.fromkeys(("tilt_degrees", "colour", "blur", "noise", "mosaic"), 0),
    }
    samples, random = disc_photo(tmp_path, 25), np.random.default_rng(0)
    assert (Cropper(samples, FodNetRecipe(**off)).crop(random, 512, 0)[0] == cv2.imread(str(samples[0].photo))).all()
    objects = Cropper(samples, FodNetRecipe(**off, paste=1, paste_region=(0, 0, 0.3, 0.5))).crop(random, 512, 0)[1]
    assert len(objects) == 2
    assert (objects[1, 2:4] <= (0.3 * 512, 0.5 * 384)).all()


@pytest.mark.parametrize("switches", [{}, {"vertical_flip": True, "shift": 0.1}])
def test_boxes_follow_their_objects_through_augmentation(tmp_path, switches):
    cropper, errors = Cropper(disc_photo(tmp_path, 25), FodNetRecipe(mosaic=0, **switches)), []
    for seed in range(90):
        crop, objects = cropper.crop(np.random.default_rng(seed), 192, mixup=0)
        if len(objects) and objects[0, :4].min() > 0 and objects[0, :4].max() < 192:
            redness = crop[..., 2].astype(int) - crop[..., 0]
            rows, columns = np.nonzero(redness > 0.6 * redness.max())
            errors.append(objects[0, :4] - (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
    assert len(errors) > 10
    assert np.abs(errors).max() < 2.5


@pytest.mark.parametrize(
    ("radius", "size", "expected"),
    [(15, (512, 384), (512, 8)), (90, (512, 384), (384, 16)), (12, (2048, 1536), (992, 8))],
)
def test_the_input_size_and_stride_follow_the_objects(tmp_path, radius, size, expected):
    recipe = plan_recipe(disc_photo(tmp_path, radius, size), {})
    assert (recipe.input_size, recipe.stride) == expected


@pytest.mark.parametrize("truth", [[[9.0, 9, 11, 11, 0]], []])
def test_an_object_smaller_than_a_cell_is_learnt_and_an_empty_photo_is_not(truth):
    grid = torch.zeros(1, 5, 4, 4, requires_grad=True)
    build_network(FodNetRecipe(), 1).loss([grid], [torch.tensor(truth).reshape(-1, 5)]).backward()
    assert grid.grad.isfinite().all()
    assert bool(grid.grad[0, :4].any()) == bool(truth)


@pytest.mark.parametrize("changes", [{}, {"arch": "yolov5s", "width": 0.1, "optimiser": "sgd", "frozen_share": 0.6}])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, changes):
    samples = disc_photo(tmp_path, 12, (128, 96))
    recipe = plan_recipe(samples, {"crop": 64, "final_crop": 64, "batch": 2, "pretrained": False, **changes})
    limit_threads(1)

    def trainer():
        return Trainer(
            Run(classes=("disc",), recipe=recipe, data="", seed=1, steps=6, earlier_steps=1), samples, Team()
        )

    def stop_halfway(progress, _):
        if progress >= 0.5:
            raise KeyboardInterrupt

    unbroken = trainer().train(tmp_path / "a", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        trainer().train(tmp_path / "b", stop_halfway)
    stored = Checkpoint.load(tmp_path / "b")
    assert stored.run.step == 3
    resumed = Trainer(stored.run, samples, Team(), stored).train(tmp_path / "b", lambda *_: None)
    torch.testing.assert_close(resumed.group("average"), unbroken.group("average"))


def test_fine_tunes_of_one_run_are_averaged_and_unrelated_runs_are_not():
    def checkpoint(weight, earlier_steps):
        run = Run(classes=("disc",), recipe=FodNetRecipe(), data="", seed=0, steps=1, earlier_steps=earlier_steps)
        return Checkpoint(run, {"average/w": torch.tensor([weight])})

    assert checkpoint(1.0, 50).blended_with([checkpoint(2.0, 50), checkpoint(6.0, 50)]).group("average")["w"] == 3
    with pytest.raises(InputError, match="same run"):
        checkpoint(1.0, 0).blended_with([checkpoint(2.0, 0)])


def test_a_pickle_is_not_opened_as_a_checkpoint(tmp_path):
    torch.save({"weights": torch.zeros(1)}, tmp_path / "best.pt")
    with pytest.raises(InputError, match="not a checkpoint"):
        Checkpoint.load(tmp_path / "best.pt")


def test_a_frozen_backbone_keeps_its_weights_until_it_thaws(tmp_path):
    recipe = FodNetRecipe(input_size=64, batch=2, pretrained=False, frozen_stages=0, frozen_share=0.5, ema=False)
    run = Run(classes=("disc",), recipe=recipe, data="", seed=0, steps=4, earlier_steps=1)
    trainer, trunks = Trainer(run, disc_photo(tmp_path, 60), Team()), []

    def look(*_):
        weights = trainer.checkpoint().group("average")
        trunks.append(torch.cat([value.flatten() for name, value in weights.items() if name.startswith("trunk")]))

    look()
    trainer.train(tmp_path / "run", look)
    assert [torch.equal(each, trunks[0]) for each in trunks[1:]] == [True, True, False, False]


def test_the_shipped_weights_are_the_shipped_models_and_keep_the_class_they_knew(renders):
    image, shipped = renders[0][0], load_start("cotton")
    network = begin_from(shipped, shipped.run.model_copy(update={"classes": ("weed", "cotton")})).network()
    batch = letterbox(image, 544)[0][None]
    with torch.no_grad():
        ours = network.candidates(network(torch.from_numpy(batch).permute(0, 3, 1, 2).float()))[0].numpy()
    expected = open_runtime(Detector("cotton", precision="float").path, "cpu", 1, None).run(batch)[0]
    assert expected[4].max() > 0.7
    assert ours[5] == pytest.approx(expected[4], abs=2e-3)
    assert ours[:4] == pytest.approx(expected[:4], abs=0.5)


def test_a_version_1_checkpoint_opens_whole_and_a_future_one_is_named(tmp_path):
    recipe = {
        "input_size": 544,
        "stride": 16,
        "width": 32,
        "crop": 416,
        "rate": 0.001,
        "focal": False,
        "drop_path": 0.0,
    }
    spec = {"classes": ["煤", "rock"], "input_size": 544, "stride": 16, "width": 32}
    run = {
        "spec": spec,
        "recipe": recipe,
        "data": "d",
        "seed": 3,
        "minutes": None,
        "steps": 9,
        "step": 4,
        "seconds": 1.5,
    }
    for version in (1, 99):
        metadata = {"run": json.dumps({"format_version": version, **run})}
        save_file({"average/w": torch.ones(1)}, tmp_path / str(version), metadata)
    stored = Checkpoint.load(tmp_path / "1").run
    assert (stored.classes, stored.step, stored.recipe.arch) == (("煤", "rock"), 4, "fodnet")
    assert stored.recipe.model_dump(include=set(recipe)) == recipe
    with pytest.raises(InputError, match="newer"):
        Checkpoint.load(tmp_path / "99")
