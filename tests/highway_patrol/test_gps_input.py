"""NMEA and GPX as receivers and loggers really write them."""

import os
from functools import reduce
from operator import xor

import pytest

from fod_ros import InputError
from fod_ros.core.types import SECOND
from fod_ros.drivers.serial_gps import SerialGps
from fod_ros.drivers.track_files import read_track, track_beside

# 2026-01-01T00:00:00Z.
NEW_YEAR = 1_767_225_600 * SECOND


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def gga(time, quality=1, place="3351.6000,S,15112.0000,W"):
    return sentence(f"GNGGA,{time},{place},{quality},08,1.2,30.0,M,20.0,M,,")


def rmc(time, date, status="A", mode="A"):
    return sentence(f"GPRMC,{time},{status},3351.6000,S,15112.0000,W,0.1,,{date},,,{mode}")


def test_a_log_is_read_across_midnight_and_only_measured_fixes_count(tmp_path):
    lines = [
        "\ufeff# Dashcam \xb5\n",
        gga("235958.00"),
        "[17:00:01] " + rmc("235959.00", "311225"),
        gga("235959.00"),
        gga("000000.00"),
        gga("000001.00", quality=0),
        gga("000002.00", quality=6),
        rmc("000003.00", "010126", status="V"),
        rmc("000004.00", "010126", mode="E"),
        gga("000005.00", place=",,,"),
        gga("000006.00").replace("3351", "3352"),
        gga("000007.00")[:30],
    ]
    (tmp_path / "a.nmea").write_text("".join(lines), encoding="utf-8")
    fixes, remarks = read_track(tmp_path / "a.nmea", 2.0)
    assert [(fix.stamp - NEW_YEAR) / SECOND for fix in fixes] == [-2, -1, 0, 1, 2, 3, 4, 5]
    assert [fix.position for fix in fixes] == [pytest.approx((-33.86, -151.2))] * 3 + [None] * 5
    assert (fixes[1].altitude, fixes[1].error) == (50, 2.4)
    assert "2 damaged sentences" in remarks[0]


@pytest.mark.parametrize("space", ["", ' xmlns="http://www.topografix.com/GPX/1/0"'])
def test_gpx_times_keep_their_zones_and_a_segments_end_is_an_outage(tmp_path, space):
    times = ("2026-01-01T02:00:00+02:00", " 2026-01-01T00:00:01.5Z ", "2026-01-01T00:00:09")
    points = [f'<trkpt lat="1.5" lon="-2"><time>{time}</time></trkpt>' for time in times]
    text = f"<gpx{space}><trk><trkseg>{points[0]}{points[1]}</trkseg><trkseg>{points[2]}</trkseg></trk></gpx>"
    (tmp_path / "Drive.GPX").write_text(text, encoding="utf-8-sig")
    fixes, _ = read_track(track_beside(tmp_path / "drive.mp4"), 2.0)
    assert [round((fix.stamp - NEW_YEAR) / SECOND, 3) for fix in fixes] == [0, 1.5, 1.5, 9, 9]
    assert [fix.position for fix in fixes] == [(1.5, -2), (1.5, -2), None, (1.5, -2), None]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gpx", '<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>', "track point 1 .* time ''"),
        ("a.gpx", "<gpx><trk><trkseg><trkpt", "not readable XML"),
        ("a.gpx", '<gpx><wpt lat="1" lon="2"/></gpx>', "no valid fix"),
        ("a.nmea", "latitude,longitude\n1,2\n", "no valid fix"),
    ],
)
def test_a_track_that_cannot_be_used_says_why(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_track(tmp_path / name, 2.0)


def test_the_real_files_begin_where_their_notes_say(shared_data):
    gpx, log = (read_track(shared_data / "gps" / name, 2.5)[0] for name in ("around-visnjan-with-car.gpx", "nmea.log"))
    assert (gpx[0].position, gpx[103].stamp - gpx[0].stamp) == (
        pytest.approx((45.273518851, 13.714209963)),
        514 * SECOND,
    )
    assert log[0].position == pytest.approx((48.77334778, 8.91208183), abs=1e-8)
    assert log[0].altitude == pytest.approx(419.166 + 47.535)


@pytest.mark.alone
def test_a_serial_receiver_is_read_in_pieces_and_again_after_it_is_unplugged(tmp_path):
    port, clock = tmp_path / "ttyGPS", iter(range(NEW_YEAR, 2 * NEW_YEAR, SECOND // 100))
    receiver = SerialGps(str(port), 9600, 2.0, delay=SECOND // 10)

    def poll(until):
        for _ in range(1_000_000):
            if until(fixes := receiver.read(now := next(clock))):
                return fixes, now
        raise AssertionError(receiver.problem)

    for time in ("120000.00", "120001.00"):
        poll(lambda _: "Cannot read" in receiver.problem)
        device, line = os.openpty()
        port.unlink(missing_ok=True)
        port.symlink_to(os.ttyname(line))
        poll(lambda _: not receiver.problem)
        os.write(device, b"\xb5b\x01\x07\n" + gga(time).encode()[:25])
        assert poll(lambda _: True)[0] == []
        os.write(device, (gga(time)[25:] + rmc(time, "010126")).encode())
        (fix,), now = poll(bool)
        assert (fix.position, fix.stamp) == (pytest.approx((-33.86, -151.2)), now - SECOND // 10)
        assert poll(lambda _: "gps.baud" in receiver.problem)[0] == []
        os.close(device)
        os.close(line)
