package control

// eachProcess finds none: phi does not measure memory on Windows.
func eachProcess(func(pid, parent int, resident int64)) {}
