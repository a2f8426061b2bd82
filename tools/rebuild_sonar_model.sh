#!/usr/bin/env bash
# Rebuilds the shipped sonar model, the models that each leave out a year, and their figures:
# bash tools/rebuild_sonar_model.sh DATA WORK DONOR. Run it again to resume after a stop.
# DONOR is models/sonar.onnx of HoloMine 0.2.0, whose network the shipped judge starts from.
set -euo pipefail
data=$(realpath "$1") work=$(realpath -m "$2") donor=$(realpath "$3") root=$(realpath "$(dirname "$0")/..")
mkdir -p "$work" && cd "$work"
# glibc would hand every large tensor back to the system, which doubles the time on a CPU.
export MALLOC_TOP_PAD_=1000000000 MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000

credit="Sidescan images: Santos et al. 2024, doi:10.1016/j.dib.2024.110132 (CC BY 4.0). Other seabed: a contributor to \
oysstu/pyxtf (MIT). Backbone: timm, trained on ImageNet."
years=(2015 2017 2021)

render() {  # OUT COUNT SEED OPTION...
    [[ -e $1/holomine.json ]] || { rm -rf "$1" && holomine simulate-sonar --out "$1" --count "$2" --seed "$3" "${@:4}"; }
}
train() {  # OUT DATA OPTION...
    [[ -e $1 ]] || holomine train-detector "$2" --extra-data check --hold-out check --threshold 0.5 --credit "$credit" \
        --out "$1" "${@:3}"
}
gather() {  # FOLDER YEAR..., with the renders on those years' seabed and on no year's
    mkdir -p "$1" && ln -sfn "$work"/no-year/* "$1"
    for year in "${@:2}"; do
        ln -sfn "$data/sonar/$year" "$work/hybrid-$year" "$1"
    done
}

# One of the other sonar's swaths shows a wreck that has no label.
mkdir -p swaths && ln -sf "$data"/sonar-other/swaths/* swaths && rm swaths/024.jpg
render no-year/renders 500 1
render no-year/large 300 2 --kinds wreck,aircraft
render no-year/hybrid-other 120 3 --ground swaths
render check/check 20 9
for year in "${years[@]}"; do
    render "hybrid-$year" 130 "$year" --ground "$data/sonar/$year"
done
train no-year.onnx no-year --start backbone --steps 1100 --judge-steps 600

for out in "${years[@]}"; do
    gather "without-$out" ${years[@]/$out/}
    train "without-$out.onnx" "without-$out" --weights no-year.onnx --steps 1 --judge-steps 220 --seed 1
done

gather all "${years[@]}"
python "$root/tools/graft_sonar_judge.py" no-year.onnx "$donor" grafted.onnx
train sonar.onnx all --weights grafted.onnx --steps 400 --judge-steps 800 --seed 2
python "$root/benchmarks/sonar_years.py" "$data/sonar" . --write-into sonar.onnx
cp sonar.onnx "$root/holomine_engine/models/sonar.onnx"
