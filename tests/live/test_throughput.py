from rgbd_app.live.throughput import Throughput


def test_rates_are_of_recent_frames_only():
    throughput = Throughput()
    throughput.add_frame(read_at=0, shown_at=5)
    throughput.add_recognition(5)
    for tenth in range(100, 111):
        throughput.add_frame(read_at=tenth / 10 - 0.04, shown_at=tenth / 10)
    throughput.add_recognition(10.5)
    parts = ["10 frames/s", "1 recognitions/s", "40 ms latency", "7 skipped"]
    assert throughput.describe(11, 7).split("  ·  ") == parts
    assert throughput.describe(20, 7) == ""
