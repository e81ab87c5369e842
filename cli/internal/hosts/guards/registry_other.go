//go:build !windows

package guards

func registrySettings(string) map[string]string { return nil }
