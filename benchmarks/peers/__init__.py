"""The servers that turntag is compared with. Each module is a program, run by `benchmarks.peer`."""
