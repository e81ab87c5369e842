package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/phi/phi/catalog/statefile"
)

// A Source says where the configuration lies.
type Source struct {
	Home string // the user's state folder, ~/.phi
	Dir  string // the working folder
	File string // if set, its servers replace those of the other files

	Code    *File // servers and permissions laid over the files; no $ or ~ in it expands
	NoFiles bool  // read no config file
}

// Complete fills in Home and Dir where they are empty, and makes paths
// absolute. With NoFiles and no home folder, Home stays empty.
func (src Source) Complete() (Source, error) {
	if src.Home == "" {
		home, err := os.UserHomeDir()
		if err == nil {
			src.Home = filepath.Join(home, ".phi")
		} else if !src.NoFiles {
			return src, fmt.Errorf("cannot find the home folder: %w", err)
		}
	}
	if src.Dir == "" {
		src.Dir = "."
	}
	for _, path := range []*string{&src.Home, &src.Dir, &src.File} {
		if *path == "" {
			continue
		}
		absolute, err := filepath.Abs(*path)
		if err != nil {
			return src, err
		}
		*path = absolute
	}
	return src, nil
}

// UserFile returns the path of the user's config.
func (src Source) UserFile() string { return filepath.Join(src.Home, "mcp.json") }

// EnvFile returns the path of the dotenv file that serves all entries.
func (src Source) EnvFile() string { return filepath.Join(src.Home, "env") }

// ProjectFile returns the path of the nearest project's config, and whether it
// exists. If none does, the path is where one would be made.
func (src Source) ProjectFile() (string, bool) {
	for _, dir := range src.projectFolders() {
		if path := ProjectFileIn(dir); exists(path) {
			return path, true
		}
	}
	return ProjectFileIn(src.Dir), false
}

// ProjectFileIn returns the path of the config of the project in dir.
func ProjectFileIn(dir string) string { return filepath.Join(dir, ".phi", "mcp.json") }

// LocalFile returns the path of the user's private config for the nearest
// project, and whether it exists. If none does, the path is where one would be
// made: for the nearest folder with a project's config or a Git repository, or
// else for the working folder.
func (src Source) LocalFile() (string, bool) {
	if root, found := src.localRoot(); found {
		return src.LocalFileIn(root), true
	}
	for _, dir := range src.localFolders() {
		if exists(ProjectFileIn(dir)) || isRepository(dir) {
			return src.LocalFileIn(dir), false
		}
	}
	return src.LocalFileIn(src.Dir), false
}

// LocalFileIn returns the path of the user's private config for the project in dir.
func (src Source) LocalFileIn(dir string) string {
	return filepath.Join(src.localFilesFolder(), statefile.Key(statefile.Resolve(dir))+".json")
}

func (src Source) localFilesFolder() string { return filepath.Join(src.Home, "local") }

// localRoot returns the nearest folder that has a local config.
func (src Source) localRoot() (string, bool) {
	if !exists(src.localFilesFolder()) {
		return "", false
	}
	for _, dir := range src.localFolders() {
		if exists(src.LocalFileIn(dir)) {
			return dir, true
		}
	}
	return "", false
}

// localFolders returns the folders whose local config could apply, nearest
// first. A repository is a project of its own, so they end there.
func (src Source) localFolders() []string {
	dirs := src.projectFolders()
	if len(dirs) == 0 {
		return []string{src.Dir}
	}
	if i := slices.IndexFunc(dirs, isRepository); i >= 0 {
		return dirs[:i+1]
	}
	return dirs
}

// projectFolders returns the working folder and those above it, short of the
// home folder, whose .phi is the user's.
func (src Source) projectFolders() []string {
	homes := src.homeFolders()
	var dirs []string
	for dir := src.Dir; !isAmong(dir, homes); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return dirs
}

func (src Source) homeFolders() []os.FileInfo {
	userHome, _ := os.UserHomeDir()
	paths := []string{userHome}
	if filepath.Base(src.Home) == ".phi" {
		paths = append(paths, filepath.Dir(src.Home))
	}
	var homes []os.FileInfo
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			homes = append(homes, info)
		}
	}
	return homes
}

func isAmong(dir string, folders []os.FileInfo) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(folders, func(folder os.FileInfo) bool { return os.SameFile(folder, info) })
}

func isRepository(dir string) bool { return exists(filepath.Join(dir, ".git")) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isProjectFile reports whether path is the config of some project.
func (src Source) isProjectFile(path string) bool {
	return path != src.UserFile() && path == ProjectFileIn(filepath.Dir(filepath.Dir(path)))
}

// isPrivateFile reports whether path is a config that is meant for the user alone.
func (src Source) isPrivateFile(path string) bool {
	return path == src.UserFile() || filepath.Dir(path) == src.localFilesFolder()
}
