#!/usr/bin/env bash
# Build the folders that speed.py times. Needs the ffmpeg program.
# Usage: inputs.sh FULL_HD SOURCE OUT
#   FULL_HD holds twelve 1080p30 H.264 videos of 30 s, and trimmed copies named *-720p.mp4.
#   SOURCE is any other video of 20 s or more.
set -euo pipefail
full_hd=${1:?} source=${2:?} out=${3:?}

run() { ffmpeg -nostdin -v fatal -y "$@" 2>/dev/null; }
looped() { mkdir -p "$(dirname "$3")" && run -stream_loop $(($2 - 1)) -i "$1" -c copy "$3"; }

for video in "$full_hd"/*.mp4; do
    folder=1080p-h264
    [[ $video == *-720p.mp4 ]] && folder=copies
    looped "$video" 4 "$out/$folder/$(basename "$video")"
done

# NAME SIZE SECONDS LOOPS FILES ENCODER...
made() {
    run -i "$source" -t "$3" -an -vf "scale=$2,setsar=1,fps=30,noise=alls=4:allf=t" -pix_fmt yuv420p \
        -g 250 "${@:6}" "$out/clip.mp4"
    for n in $(seq "$5"); do
        mkdir -p "$out/$1"
        # A tag of its own keeps each file from being recognised as the same content.
        run -stream_loop $(($4 - 1)) -i "$out/clip.mp4" -c copy -metadata "title=$n" "$out/$1/$n.mp4"
    done
    rm "$out/clip.mp4"
}
made 1080p-h264-one-file 1920:1080 20 12 1 -c:v libx264 -preset faster
made 360p-h264-short 640:360 10 1 60 -c:v libx264 -preset faster
made 1080p-hevc 1920:1080 10 9 2 -c:v libx265 -preset superfast
made 1080p-vp9 1920:1080 10 9 2 -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -b:v 3M
made 1080p-av1 1920:1080 10 9 2 -c:v libsvtav1 -preset 10
made 2160p-h264 3840:2160 8 5 2 -c:v libx264 -preset veryfast
