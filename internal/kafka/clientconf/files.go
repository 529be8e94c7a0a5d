package clientconf

import "strings"

// Files returns the properties file, and the keys and stores that it or the overrides name.
func Files(file string, overrides []string) []string {
	files := []string{file}
	s, err := load(file, overrides)
	if err != nil {
		return files // Read reports it
	}
	for name, value := range s.values {
		if strings.HasSuffix(name, ".location") {
			files = append(files, value)
		}
	}
	return files
}
