package guards

import "golang.org/x/sys/windows/registry"

// registrySettings returns the value "Settings" of a key in the machine's and the user's registry, by its full name.
func registrySettings(path string) map[string]string {
	if path == "" {
		return nil
	}
	settings := map[string]string{}
	for name, hive := range map[string]registry.Key{"HKLM": registry.LOCAL_MACHINE, "HKCU": registry.CURRENT_USER} {
		key, err := registry.OpenKey(hive, path, registry.QUERY_VALUE)
		if err != nil {
			continue
		}
		if text, _, err := key.GetStringValue("Settings"); err == nil {
			settings[name+`\`+path] = text
		}
		_ = key.Close() // it was only read
	}
	return settings
}
