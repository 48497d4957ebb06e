"""The papers' own figures, and other implementations, as the expected values."""

import numpy as np
import pytest
import timm
import torch
from hypothesis import given
from hypothesis import strategies as st
from shapes import write_shapes
from torch.utils.flop_counter import FlopCounterMode
from torchvision.ops import complete_box_iou_loss

from fod_ros import Detector, InputError
from fod_ros.datasets.reading import read_dataset
from fod_ros.training import backbones, blocks, box_losses
from fod_ros.training.ablation import difference
from fod_ros.training.architectures import ARCHITECTURES, switches_of
from fod_ros.training.checkpoint import build_network, count_parameters
from fod_ros.training.export import export
from fod_ros.training.matching import answering_cells, suited_anchors
from fod_ros.training.planning import RecipeFile, plan_recipe, plan_run
from fod_ros.training.recipe import FodNetRecipe, Optimisation, YoloRecipe
from fod_ros.training.schedule import rate_and_momentum
from fod_ros.training.team import Team
from fod_ros.training.trainer import Trainer, limit_threads
from fod_ros.training.yolo import class_targets

COCO = [(10, 13), (16, 30), (33, 23), (30, 61), (62, 45), (59, 119), (116, 90), (156, 198), (373, 326)]


def full_size(arch, **changes):
    return FodNetRecipe() if arch == "fodnet" else YoloRecipe(**switches_of(arch) | {"anchors": COCO} | changes)


@pytest.fixture
def weightless():
    with torch.device("meta"):
        yield


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return read_dataset(write_shapes(tmp_path_factory.mktemp("shapes"), [("train", 8), ("val", 2)]), ("train", "val"))


def test_yolov3_gives_10647_boxes_at_416(weightless):
    network = build_network(full_size("yolov3"), 80).eval()
    assert network.candidates(network(torch.zeros(1, 3, 416, 416))).shape == (1, 84, 10_647)


@pytest.mark.parametrize(
    ("arch", "classes", "published"),
    [("yolov3", 80, 61_949_149), ("yolov4", 80, 64_363_101), ("yolov5s", 80, 7_235_389)],
)
def test_the_baselines_have_their_published_parameter_counts(weightless, arch, classes, published):
    assert count_parameters(full_size(arch), classes) == published


def test_the_listed_counts_are_those_of_the_networks(fod, weightless):
    listed = {each["name"]: each["parameters"] for each in fod("models")["architectures"]}
    assert listed == {name: count_parameters(full_size(name), 2) for name in ARCHITECTURES}
    # Two pairs at 128 channels: the weights of a 1x1 and a 3x3 convolution, and of their norms.
    assert listed["yolov3-a"] - listed["yolov3"] == 2 * (128 * 64 + 64 * 128 * 9 + 2 * (64 + 128))


def test_every_residual_unit_of_yolov4_se_is_gated(weightless):
    layers = list(build_network(full_size("yolov4-se"), 1).modules())
    assert sum(isinstance(layer, blocks.SqueezeExcitation) for layer in layers) == 1 + 2 + 8 + 8 + 4


def test_roadnetv2_is_within_a_tenth_of_the_papers_size_and_cost(weightless):
    parameters = count_parameters(full_size("roadnetv2"), 2)
    assert parameters == pytest.approx(count_parameters(full_size("yolov5s"), 2) - 2.59e6, rel=0.1)
    assert 2 * parameters == pytest.approx(8.72e6, rel=0.1)
    with FlopCounterMode(display=False) as counter:
        build_network(full_size("roadnetv2"), 2).eval()(torch.zeros(1, 3, 640, 640))
    assert counter.get_total_flops() == pytest.approx(12.1e9, rel=0.1)


@pytest.mark.parametrize("name", backbones.TIMM_DARKNETS)
def test_given_timms_weights_the_backbone_gives_timms_features(name):
    torch.manual_seed(0)
    theirs = timm.create_model(backbones.TIMM_DARKNETS[name], act_layer="silu", zero_init_last=False).train()
    ours, _ = backbones.backbone(full_size("yolov3", backbone=name, backbone_activation="silu"))
    assert not ours.load_state_dict(backbones.renamed_from_timm(theirs.state_dict(), name), strict=False).missing_keys
    rgb = torch.randn(2, 3, 96, 96)
    with torch.no_grad():
        torch.testing.assert_close(
            torch.nn.Sequential(*ours)(rgb.flip(1)), theirs.forward_features(rgb), atol=0.02, rtol=0
        )


def test_sppf_equals_spp():
    features = torch.randn(2, 3, 19, 13)
    assert torch.equal(blocks.Sppf()(features), blocks.Spp()(features))


def test_coordconv_adds_x_and_y():
    planes = blocks.Coordinates()(torch.zeros(1, 1, 2, 4))[0, 1:]
    assert planes.tolist() == [[[-0.75, -0.25, 0.25, 0.75]] * 2, [[-0.5] * 4, [0.5] * 4]]


def test_fs_and_fl_have_the_papers_values():
    assert box_losses.size_factor(torch.tensor([[0.0, 0], [1, 1]])).tolist() == pytest.approx([2, 0.4768], abs=1e-4)
    assert [box_losses.layer_factor(stride) for stride in (8, 16, 32)] == pytest.approx(
        [1.0624, 1.0312, 1.0156], abs=1e-4
    )


boxes = st.tuples(*[st.floats(0, 100)] * 2, *[st.floats(1, 100)] * 2).map(lambda b: [*b[:2], b[0] + b[2], b[1] + b[3]])


@given(boxes, boxes)
def test_alpha_ciou_at_one_is_torchvisions_ciou(first, second):
    predicted, truth = (torch.tensor([box], dtype=torch.float64) for box in (first, second))
    torch.testing.assert_close(
        box_losses.alpha_ciou(predicted, truth, 1), complete_box_iou_loss(predicted, truth), atol=1e-6, rtol=0
    )


def test_alpha_ciou_raises_each_term_to_the_power():
    # Equal squares, half a side apart: IoU is 1/3, and the centres are 1 apart in a hull of 3 by 2.
    loss = box_losses.alpha_ciou(torch.tensor([[0.0, 0, 2, 2]]), torch.tensor([[1.0, 0, 3, 2]]), 2.5)
    assert loss.item() == pytest.approx(1 - (1 / 3) ** 2.5 + (1 / 13) ** 2.5)


def test_labels_are_smoothed_by_the_papers_formula():
    assert class_targets(torch.tensor([1.0]), 4, 0.005)[0].tolist() == pytest.approx(
        [0.00125, 0.99625, 0.00125, 0.00125]
    )


def test_a_heads_weight_scales_only_its_own_gradient():
    gradients = []
    for weights in ((1, 1, 1), (4, 1, 0.4)):
        grids = [torch.zeros(1, 18, side, side, requires_grad=True) for side in (8, 4, 2)]
        network = build_network(full_size("yolov5s", width=0.1, head_weights=weights), 1)
        network.loss(grids, [torch.tensor([[10.0, 10, 40, 50, 0]])]).backward()
        gradients.append(np.array([grid.grad.norm() for grid in grids]))
    assert gradients[1] / gradients[0] == pytest.approx([4, 1, 0.4])


@pytest.mark.parametrize(
    ("head", "anchors", "cells"),
    [("yolov3", [2], [6]), ("yolov4", [1, 2, 3, 4], [6]), ("yolov5", [0, 1, 2, 3, 4, 6], [5, 6, 10])],
)
def test_each_version_matches_objects_by_its_own_rule(head, anchors, cells):
    assert suited_anchors(torch.tensor([[32.0, 24]]), torch.tensor(COCO), head)[0].nonzero()[:, 0].tolist() == anchors
    assert sorted(answering_cells(torch.tensor([[2.2, 1.7]]), 4, 4, head)[0].tolist()) == cells


@pytest.mark.parametrize(
    ("schedule", "reference"),
    [
        ("step", lambda optimiser: torch.optim.lr_scheduler.MultiStepLR(optimiser, [56, 63])),
        ("cosine", lambda optimiser: torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 70, eta_min=0.01)),
        ("restarts", lambda optimiser: torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimiser, 10, 2, 0.01)),
    ],
)
def test_schedules_equal_torchs(schedule, reference):
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    scheduler, recipe = reference(optimiser), Optimisation(rate=1, warm_up=0, schedule=schedule)
    for step in range(70):
        assert rate_and_momentum(recipe, step / 70 + 1e-12, step)[0] == pytest.approx(scheduler.get_last_lr()[0])
        optimiser.step()
        scheduler.step()


def test_warm_up_raises_the_rate_and_the_momentum_by_its_last_step():
    recipe = Optimisation(rate=0.01, momentum=0.937, warm_up=0.2, warm_up_steps=3000, warm_up_momentum=0.8)
    assert rate_and_momentum(recipe, 0, 0) == pytest.approx((0.0005, 0.8))
    assert rate_and_momentum(recipe, 0.001, 3000) == pytest.approx((0.01, 0.937), rel=1e-3)


@pytest.mark.parametrize("paper", ["coal", "cotton", "highway", "powerline"])
def test_a_papers_last_variant_trains_by_its_recipe_and_exports_for_any_shape(shapes, tmp_path, paper):
    limit_threads(1)
    narrow = {"width": 0.125, "depth": 0.33, "input_size": 128, "batch": 2, "subdivisions": 2}
    recipes = [
        plan_recipe(shapes.splits["train"], each) for each in RecipeFile.read(paper).variants(narrow, None).values()
    ]
    assert len(set(recipes)) == len(recipes) > 2
    assert recipes[-1] == plan_recipe(shapes.splits["train"], RecipeFile.read(paper).settings | narrow)
    trained = Trainer(plan_run(recipes[-1], shapes, tmp_path, 0, None, 3), shapes.samples, Team()).train(
        tmp_path / "c", print
    )
    detector = Detector(export(trained, shapes, tmp_path / "m.onnx", quantise=False).files["float"], confidence=1e-6)
    assert detector.info.architecture == recipes[-1].arch
    assert len(detector.detect(np.zeros((300, 100, 3), np.uint8)))


def test_a_switch_of_another_architecture_is_refused(shapes):
    with pytest.raises(InputError, match="unknown key 'se'"):
        plan_recipe(shapes.samples, {"se": True})
    with pytest.raises(InputError, match="nine"):
        plan_recipe(shapes.samples, {"arch": "yolov3", "anchors": [[1, 2]]})


def test_a_difference_is_real_only_beyond_the_seeds_spread():
    # With a spread of 1 and three seeds each, t passes the table's 2.776 at a gain of 2.267.
    assert difference([3.2, 4.2, 5.2], [1, 2, 3]) == {"gain": pytest.approx(2.2), "within_spread": True}
    assert not difference([3.3, 4.3, 5.3], [1, 2, 3])["within_spread"]
