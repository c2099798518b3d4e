package runner

import (
	"strings"
	"testing"
)

func TestOnlyWhatAMessageCallsMissingIsNamed(t *testing.T) {
	for output, want := range map[string]string{
		"cat: data/a.csv: No such file or directory":                                     "data/a.csv",
		"cat: can't open 'data/a.csv': No such file or directory":                        "data/a.csv",
		"ls: cannot access 'my data': No such file or directory":                         "my data",
		"a.run: line 1: ./fit.sh: not found":                                             "fit.sh",
		"python: can't open file 'train.py': [Errno 2] No such file or directory":        "train.py",
		"FileNotFoundError: [Errno 2] No such file or directory: 'model.pkl'":            "model.pkl",
		"FileNotFoundError: x.txt not found.":                                            "x.txt",
		"ModuleNotFoundError: No module named 'lib.model'":                               "lib/model.py lib/model",
		"OSError: Cannot save file into a non-existent directory: 'out'":                 "out",
		"Error: ENOENT: no such file or directory, open 'a.json'":                        "a.json",
		"cannot open file 'a.csv': No such file or directory":                            "a.csv",
		"cat: /etc/absent: No such file or directory":                                    "",
		"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB":         "",
		"  File \"train.py\", line 3, in <module>\n    config['data']\nKeyError: 'data'": "",
		"KeyError: \"['data'] not found in axis\"":                                       "",
	} {
		if got := strings.Join(namedAsMissing(output), " "); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
