from copy import deepcopy

import cv2
import numpy as np
import pytest
import torch

from fod_ros import InputError
from fod_ros.datasets.labelled import Sample
from fod_ros.training.augment import Cropper
from fod_ros.training.checkpoint import Checkpoint, Run
from fod_ros.training.depthwise import speed_up_depthwise
from fod_ros.training.fodnet import Spec
from fod_ros.training.loss import detection_loss
from fod_ros.training.recipe import Recipe, recipe_for
from fod_ros.training.trainer import Trainer, limit_threads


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
    speed_up_depthwise(quick)
    assert type(quick) is not type(plain)
    for layer in (plain, quick):
        gradients.append(torch.autograd.grad(layer(image).sin().sum(), (image, layer.weight)))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_boxes_follow_their_objects_through_augmentation(tmp_path):
    cropper, errors = Cropper(disc_photo(tmp_path, 25), 512, zoom=1.5, mosaic=0), []
    for seed in range(60):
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
    recipe = recipe_for(disc_photo(tmp_path, radius, size))
    assert (recipe.input_size, recipe.stride) == expected


@pytest.mark.parametrize("truth", [[[9.0, 9, 11, 11, 0]], []])
def test_an_object_smaller_than_a_cell_is_learnt_and_an_empty_photo_is_not(truth):
    grid = torch.zeros(1, 5, 4, 4, requires_grad=True)
    detection_loss(grid, [torch.tensor(truth).reshape(-1, 5)], 8, focal=True).backward()
    assert grid.grad.isfinite().all()
    assert bool(grid.grad[0, :4].any()) == bool(truth)


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    samples, recipe = (
        disc_photo(tmp_path, 12, (128, 96)),
        Recipe(input_size=128, crop=64, final_crop=64, batch=2, pretrained=False),
    )

    limit_threads(1)

    def trainer():
        spec = Spec(classes=("disc",), input_size=128, stride=8, width=16)
        return Trainer(Run(spec=spec, recipe=recipe, data="", seed=1, minutes=None, steps=6), samples, "cpu")

    def stop_halfway(progress, _):
        if progress >= 0.5:
            raise KeyboardInterrupt

    unbroken = trainer().train(tmp_path / "a", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        trainer().train(tmp_path / "b", stop_halfway)
    stored = Checkpoint.load(tmp_path / "b")
    assert stored.run.step == 3
    resumed = Trainer(stored.run, samples, "cpu", stored).train(tmp_path / "b", lambda *_: None)
    torch.testing.assert_close(resumed.group("average"), unbroken.group("average"))


def test_fine_tunes_of_one_run_are_averaged_and_unrelated_runs_are_not():
    def checkpoint(weight, earlier_steps):
        spec = Spec(classes=("disc",), input_size=128, stride=8, width=16)
        run = Run(spec=spec, recipe=Recipe(), data="", seed=0, minutes=None, steps=1, earlier_steps=earlier_steps)
        return Checkpoint(run, {"average/w": torch.tensor([weight])})

    assert checkpoint(1.0, 50).blended_with([checkpoint(2.0, 50), checkpoint(6.0, 50)]).group("average")["w"] == 3
    with pytest.raises(InputError, match="same run"):
        checkpoint(1.0, 0).blended_with([checkpoint(2.0, 0)])


def test_a_pickle_is_not_opened_as_a_checkpoint(tmp_path):
    torch.save({"weights": torch.zeros(1)}, tmp_path / "best.pt")
    with pytest.raises(InputError, match="not a checkpoint"):
        Checkpoint.load(tmp_path / "best.pt")
