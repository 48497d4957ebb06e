PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
# What the install is built from: a change to any of these installs again.
PACKAGE := pyproject.toml setup.py requirements.txt constraints.txt CMakeLists.txt $(wildcard msg/* srv/*)

GAZEBO := $(or $(FOD_GAZEBO),.gazebo)
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
PARALLEL := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo install gazebo test test-gazebo lint acceptance benchmark benchmark-training docs

demo: .venv/base.done  ## Run the simulated cotton picker, and write its report under runs/.
	$(BIN)/fod sim cotton_picker

install: .venv/all.done  ## Add training, the ROS wheels and the test tools.

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(PARALLEL) -m 'not (acceptance or gazebo or alone)'
	$(BIN)/pytest -m 'alone and not (acceptance or gazebo)'

gazebo: $(GAZEBO)/bin/gz  ## Install Gazebo from conda-forge, about 3 GB, where it is absent.

test-gazebo: install gazebo  ## Each cell, closed loop, in Gazebo.
	$(PARALLEL) -m 'gazebo and not (acceptance or alone)'
	$(BIN)/pytest -m 'gazebo and alone and not acceptance'

acceptance: install gazebo  ## The ten-seed and training checks.
	$(BIN)/pytest -m acceptance -s

benchmark: install .venv-peer/done  ## Speed and memory. PHOTOS is a folder of cotton photos; use a quiet machine.
	$(BIN)/python benchmarks/detector_speed.py $(or $(PHOTOS),$(error Give PHOTOS=folder))
	$(BIN)/python benchmarks/node_latency.py $(PHOTOS)
	$(BIN)/python benchmarks/replay_speed.py $(PHOTOS)
	$(BIN)/python benchmarks/ultralytics_parity.py $(PHOTOS)

benchmark-training: install .venv-peer/done  ## DATA is a folder with a data.yaml.
	$(BIN)/python benchmarks/training_speed.py $(or $(DATA),$(error Give DATA=folder))
	$(BIN)/python benchmarks/training_memory.py $(DATA)

docs: install
	$(BIN)/python docs/make_reference.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base.done: $(PACKAGE) | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a few minutes."
	$(PIP) --editable .
	touch $@

.venv/all.done: $(PACKAGE) | $(BIN)/pip
	$(if $(ROS_DISTRO),$(error This would install ROS wheels over your ROS. Use a shell that has not sourced it))
	$(PIP) --editable '.[train,ros,realsense,dev]'
	touch $@ .venv/base.done

$(GAZEBO)/bin/gz:
	$(or $(CONDA),$(error Gazebo comes from conda-forge. Install micromamba, mamba or conda first)) create --yes --quiet \
		--prefix $(abspath $(GAZEBO)) --override-channels --channel conda-forge python=3.11 gz-sim=10.1.0 gz-sim-python \
		gz-transport-python gz-msgs-python gz-math-python sdformat-python mesalib

# Ultralytics is AGPL, so it lives apart and is never a dependency.
.venv-peer/done: constraints.txt
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/pip install --quiet --constraint constraints.txt ultralytics openvino nncf onnxruntime
	touch $@
