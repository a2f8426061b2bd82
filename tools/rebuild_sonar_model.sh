#!/usr/bin/env bash
# Rebuilds the shipped sonar model, the models that each leave out a year, and their figures:
# bash tools/rebuild_sonar_model.sh DATA WORK. Run it again to resume after a stop.
set -euo pipefail
data=$(realpath "$1")/sonar work=$(realpath -m "$2") root=$(realpath "$(dirname "$0")/..")
mkdir -p "$work" && cd "$work"
# glibc would hand every large tensor back to the system, which doubles the time on a CPU.
export MALLOC_TOP_PAD_=1000000000 MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000

credit="Sidescan images: Santos et al. 2024, doi:10.1016/j.dib.2024.110132 (CC BY 4.0). Backbone: timm, trained on ImageNet."
years=(2015 2017 2021)
new_kinds=anchor,chair,bicycle,trap  # Only the shipped model learns these. They test the others.

render() {  # OUT COUNT SEED OPTION...
    [[ -e $1/holomine.json ]] || { rm -rf "$1" && holomine simulate-sonar --out "$1" --count "$2" --seed "$3" "${@:4}"; }
}
train() {  # OUT DATA OPTION...
    [[ -e $1 ]] || holomine train-detector "$2" --extra-data check --hold-out check --out "$1" "${@:3}"
}
gather() {  # FOLDER YEAR..., with the renders on those years' seabed and on none
    mkdir -p "$1" && ln -sfn "$work/few-renders" "$1/renders"
    for year in "${@:2}"; do
        ln -sfn "$data/$year" "$1/$year" && ln -sfn "$work/hybrid-$year" "$1/hybrid-$year"
    done
}

render renders/renders-1 5000 1 --leave-out $new_kinds
render few-renders 800 2 --leave-out $new_kinds
render check/check 40 9 --leave-out $new_kinds
for year in "${years[@]}"; do
    render "hybrid-$year" 400 "$year" --leave-out $new_kinds --ground "$data/$year"
done
train renders-only.onnx renders --start backbone --steps 5000

for out in "${years[@]}"; do
    gather "without-$out" ${years[@]/$out/}
    train "without-$out.onnx" "without-$out" --weights renders-only.onnx --steps 1000 --credit "$credit"
done

gather all "${years[@]}"
render all/more-kinds 250 3 --kinds $new_kinds,body,wreck,aircraft
train all.onnx all --weights without-2017.onnx --steps 1500 --seed 1 --credit "$credit"
# The real years hold no wrecks, and the model forgets them unless they come last.
gather last "${years[@]}" && rm last/renders && ln -sfn "$work/all/more-kinds" last/more-kinds
render last/wrecks 800 5 --kinds wreck
render last/large 200 6 --kinds aircraft,container,car
train sonar.onnx last --weights all.onnx --steps 700 --seed 2 --threshold 0.3 --credit "$credit"
cp sonar.onnx "$root/holomine_engine/models/sonar.onnx"

render new-kinds 150 4 --kinds $new_kinds
python "$root/benchmarks/sonar_yolo.py" "$data" .
python "$root/benchmarks/sonar_years.py" "$data" .
