from pytest_erbench.engine import machine


def test_a_slow_moment_does_not_decide_the_speed(monkeypatch):
    monkeypatch.setattr(machine, "measure_speed", iter([12.0, 3.0, 11.0, 11.5]).__next__)
    speedometer = machine.Speedometer(first_reading=4.0)
    speedometer.read_if_due()
    assert speedometer.speed == 4.0
    monkeypatch.setattr(machine, "_PAUSE", 0)
    for _ in range(4):
        speedometer.read_if_due()
    assert speedometer.speed == 11.0
