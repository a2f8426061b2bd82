#!/usr/bin/env bash
# Rebuilds the shipped PFM-1 model and its siblings, and tests each: bash tools/rebuild_model.sh DATA WORK
# Run it again to resume after a stop.
set -euo pipefail
data=$(realpath "$1") work=$(realpath -m "$2") models=$(realpath "$(dirname "$0")/../holomine_engine/models")
mkdir -p "$work" && cd "$work"
# glibc would hand every large tensor back to the system, which doubles the time on a CPU.
export MALLOC_TOP_PAD_=1000000000 MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000

credit="Tiles: de Smet, Nikulin and Baur, Binghamton University, as tiled in joelUSD/PFM1-Detection."
credit+=" Ground: UnVeilX/slm-od-ml-comparison (MIT), pierotofy/drone_dataset_brighton_beach (BSD-2),"
credit+=" OpenDroneMap (CC0). Backbones: timm, trained on ImageNet."
classes=(--classes "KSF-1,PFM-1")

render() {  # OUT COUNT SEED [DATE], where the date's tiles are ground too
    local out=$1 ground=ground${4:-}
    [[ -e $out/holomine.json ]] && return
    rm -rf "$out" && mkdir -p "$ground"
    for part in ground flights/brighton flights/other-cameras pfm1/2021-04-14 ${4:+pfm1/$4}; do
        ln -sfn "$data/$part" "$ground/$(basename "$part")"
    done
    holomine simulate-photos --ground "$ground" --count "$2" --seed "$3" --out "$out"
}
train() {  # OUT OPTION...
    [[ -e $1 ]] || holomine train-detector --out "$@"
}
fold() {  # The date to learn from, and the date to hold out.
    render "on-$1/renders-3" 2500 3 "$1"
    train "without-$2.onnx" "$data/pfm1" --extra-data "on-$1" "${classes[@]}" --only PFM-1 --hold-out "$2" \
        --weights renders-only.onnx --steps 2000 --judge-steps 1500 --recall 0.88 --seed 2 --credit "$credit"
    for model in "without-$2" renders-only; do
        holomine evaluate-detector "$data/pfm1/$2" "${classes[@]}" --gsd 0.273 --model "$model.onnx" --out "$model-on-$2.html"
    done
}

render renders/renders-1 7000 1
render renders/renders-2 7000 2
render check/renders-check 300 9
renders=(renders --extra-data check --hold-out renders-check --start backbone)
# A short first run, whose mistakes the judge learns from.
train first.onnx "${renders[@]}" --steps 5000 --judge-steps 0
train renders-only.onnx "${renders[@]}" --weights first.onnx --steps 16000 --judge-steps 8000 --seed 1
fold 2019-11-05 2020-03-16
fold 2020-03-16 2019-11-05
# The harder date sets the lower threshold, which is the safer one on new ground.
cp without-2020-03-16.onnx "$models/pfm1.onnx"
