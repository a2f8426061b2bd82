#!/usr/bin/env bash
# Rebuilds the shipped photo model and its describer: bash tools/rebuild_model.sh DATA WORK
# Run it again to resume after a stop.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
data=$(realpath "$1") work=$(realpath -m "$2") models=$root/holomine_engine/models
mkdir -p "$work" && cd "$work"
# glibc would hand every large tensor back to the system, which doubles the time on a CPU.
export MALLOC_TOP_PAD_=1000000000 MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000

threshold=0.25  # See photos.md.
credit="Tiles: de Smet, Nikulin and Baur, Binghamton University, as tiled in joelUSD/PFM1-Detection."
credit+=" Ground: the sites that photos.md lists. Backbones: timm, trained on ImageNet; DINOv2, Meta AI."

link() {  # FOLDER PART...
    local folder=$1 part
    mkdir -p "$folder"
    for part in "${@:2}"; do ln -sfn "$data/$part" "$folder/$(basename "$part")"; done
}

# Whole sites have one use each. Those for choices set the threshold and the constants of the search.
training=(ground flights/brighton flights/other-cameras pfm1/2021-04-14)
for site in "$data"/ground-sites/*/; do
    part=ground-sites/$(basename "$site")
    case $(basename "$site") in
        drone-potato-field | kite-dunes) link ground/test "$part" ;;
        0ad-terrain | crop-rows-residue | mixed-pebbles | polyhaven-stony-dirt) link ground/choices "$part" ;;
        *) training+=("$part") ;;
    esac
done
link ground/train "${training[@]}"
link ground/choices pfm1/2019-11-05
link ground/test pfm1/2020-03-16
link real "${training[@]}" pfm1/2019-11-05 pfm1/2020-03-16

if [[ ! -e renders/renders-train/holomine.json ]]; then
    rm -rf renders/renders-train
    holomine simulate-photos --ground ground/train --count 11500 --seed 1 --out renders/renders-train
fi
[[ -e renders/renders-unseen/holomine.json ]] || python "$root/benchmarks/unseen_renders.py" ground/test renders/renders-unseen

# Models that users trained hold weights for the describer's features, so it is rebuilt only if it is missing.
if [[ ! -e $models/describer.onnx ]]; then
    git -C "$root" show dfb991c:holomine_engine/models/pfm1.onnx > pfm1-0.2.0.onnx  # Its mistakes are learnt from.
    link tuning "${training[@]}" pfm1/2019-11-05
    python "$root/tools/tune_describer.py" tuning renders/renders-train pfm1-0.2.0.onnx 2850 "$models/describer.onnx"
fi

[[ -e photos.onnx ]] || holomine train-detector real --extra-data renders --classes "KSF-1,PFM-1" \
    --only "PFM-1,AP mine,AT mine,submunition,projectile" --hold-out "2020-03-16,renders-unseen" \
    --start backbone --steps 80000 --judge-steps 50000 --seed 1 --threshold "$threshold" --credit "$credit" \
    --out photos.onnx
python "$root/benchmarks/held_out.py" "$data" photos.onnx
cp photos.onnx "$models/photos.onnx"
