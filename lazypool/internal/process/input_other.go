//go:build !linux && !darwin

package process

import (
	"errors"
	"os"
)

func unreadBytes(*os.File) (int64, error) { return 0, errors.ErrUnsupported }
