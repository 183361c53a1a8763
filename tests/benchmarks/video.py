"""The time from a video to its score, beside a plain OpenCV tracker and beside decoding."""

import resource
import sys
from functools import partial
from itertools import islice

import av
import cv2

import crowdbench as cb
from tests.benchmarks.baselines import decode_video, track_with_opencv
from tests.benchmarks.timing import Row, make_command, measure_time, measure_times, register_case

FPS = 25
FRAME_COUNT = 100
DENSE_CLIPS = {
    "marathon": "688-10_l.mov",
    "pilgrims": "965-126_l.mov",
    "concourse": "637-147_l.mov",
    "motorway": "701-111_l.mov",
}
VGA, FULL_HD, ULTRA_HD = (640, 480), (1920, 1080), (3840, 2160)
TARGET_SPEEDUP = 2
MAX_DECODING_RATIO = 4


def render_video(directory):
    path = directory / "rendered.mp4"
    cb.simulate.render_clip(path, frames=FRAME_COUNT, motion="crossing", people=200, seed=77)
    return path


def list_source_videos(directory):
    """Return dense real clips by name, or a rendered one if they are unavailable."""
    try:
        dataset_directory = cb.datasets.fetch("ucf-crowds")
    except cb.datasets.Unavailable:
        return {"rendered": render_video(directory)}
    return {name: dataset_directory / file_name for name, file_name in DENSE_CLIPS.items()}


def resize_video(source_path, path, size):
    """Write the start of `source_path` to `path` as H.264, at `size`."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS, options={"preset": "veryfast", "crf": "20"})
        stream.codec_context.width, stream.codec_context.height = size
        for image in islice(cb.video.Clip(source_path).frames(), FRAME_COUNT):
            resized_image = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(resized_image, "bgr24")))
        container.mux(stream.encode())
    return path


def repeat_video(source_path, path, duration_s):
    """Write `source_path` to `path` repeatedly, without decoding it."""
    with av.open(path, "w") as container:
        with av.open(source_path) as source:
            stream = container.add_stream_from_template(source.streams.video[0])
        for repetition in range(duration_s * FPS // FRAME_COUNT):
            with av.open(source_path) as source:
                offset = repetition * source.streams.video[0].duration
                for packet in filter(lambda packet: packet.size, source.demux(video=0)):
                    packet.pts += offset
                    packet.dts += offset
                    packet.stream = stream
                    container.mux(packet)
    return path


def compute_score(path, **options):
    return cb.collectiveness(path, **options).score


@register_case
def time_video_to_score(directory):
    for name, source_path in list_source_videos(directory).items():
        for size in (VGA, FULL_HD, ULTRA_HD):
            path = resize_video(source_path, directory / "clip.mp4", size)
            baselines = {}
            if size != ULTRA_HD:
                baselines["OpenCV's tracker"] = (track_with_opencv, TARGET_SPEEDUP)
            if size != VGA:
                baselines["decoding"] = (decode_video, 1 / MAX_DECODING_RATIO)
            functions = [compute_score, *(function for function, _ in baselines.values())]
            time_s, *baseline_times_s = measure_times(
                *(partial(f, path) for f in functions), repeats=2
            )
            description = f"{name}, {size[0]}x{size[1]}, {FRAME_COUNT} frames"
            for (title, (_, target)), baseline_s in zip(
                baselines.items(), baseline_times_s, strict=True
            ):
                yield Row(
                    f"Video to score, beside {title}", description, time_s, baseline_s, target
                )


@register_case
def time_long_video(directory):
    name, source_path = next(iter(list_source_videos(directory).items()))
    clip_path = resize_video(source_path, directory / "clip.mp4", VGA)
    for duration_min in (6, 60):
        path = repeat_video(clip_path, directory / "long.mp4", 60 * duration_min)
        (time_s,) = measure_times(make_command("measure", path), repeats=1)
        peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        peak_bytes *= 1 if sys.platform == "darwin" else 1024
        description = f"{name}, 640x480, {duration_min} min, in {peak_bytes / 1e9:.2f} GB"
        yield Row(
            "`crowdbench measure`, beside real time", description, time_s, 60 * duration_min, 1
        )


@register_case
def time_commands(directory):
    yield measure_time("`crowdbench --help`", "", make_command("--help"), repeats=5)
    path = render_video(directory)
    description = f"480x360, {FRAME_COUNT} frames"
    for method in ("persistent", "rts"):
        run = partial(compute_score, path, method=method)
        yield measure_time(f"Video to score, `{method}`", description, run)
    for command in ("measure", "describe"):
        yield measure_time(f"`crowdbench {command}`", description, make_command(command, path))
