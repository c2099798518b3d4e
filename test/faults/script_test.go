//go:build faults

package faults

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// This file has the steps' scripts, and works out what they must pass on.

const (
	scriptStart = `run=$(cat /about/run) job=$(cat /about/job) pod=$(cat /about/pod) rank=${ROI_RANK:-0} had=0
state=$ROI_CHECKPOINT/epochs
if [ -e "$state" ]; then had=$(wc -l < "$state"); fi
note() { read -r uptime _ < /proc/uptime; echo "$1 $uptime $run $step $trial $rank $job $pod $had ${parents:--}" >> /ledger/` + ledgerFile + `; }
note ` + begun

	// The pause is in the middle of the file, so that a result taken from an interrupted script would show.
	scriptMiddle = `seq $((lines + trial)) | sed "s/^/$TAG $step /" >> $step
trap 'exit 0' TERM
sleep 1 & wait`

	countEpochs = `touch "$state"
for epoch in $(seq $((had + 1)) $epochs); do
  while [ $epoch = 2 ] && [ -e "/ledger/$run.` + holdFlag + `" ]; do note ` + held + `; sleep 0.5 & wait; done
  note ` + alive + `; sleep 0.5 & wait
  { cat "$state"; echo "epoch $epoch"; } > "$state.tmp"; mv "$state.tmp" "$state"
done
cat "$state" >> $step`

	// All good trials start alike, and the poor one never ends by itself.
	searchStart = `if [ $trial = %d ]; then exit 3; fi
trap 'exit 0' TERM
while [ $trial = %d ] && [ ! -e "/ledger/$run.` + enoughFlag + `" ]; do echo score=-1 >> "$ROI_VALUES"; sleep 0.5 & wait; done
echo score=0 >> "$ROI_VALUES"`

	// The value pod tells apart the results of two pods that ran the same step.
	scriptEnd = `echo end >> $step
printf 'sha=%s\nscore=%s\npod=%s\n' "$(sha256sum < $step | cut -c 1-64)" $trial $pod >> "$ROI_VALUES"
note ` + ended
)

func (r *run) script(s step) string {
	trial, parents := "0", ""
	if s.trials() > 1 {
		trial = "${{ matrix.trial }}"
	}
	for _, parent := range s.needs {
		parents += "${{ steps." + parent + ".pod }},"
	}
	lines := []string{fmt.Sprintf(`step=%s trial=%s parents="%s" lines=%d epochs=%d`, s.name, trial, parents, r.lines, epochs), scriptStart}
	add := func(wanted bool, text string) {
		if wanted {
			lines = append(lines, text)
		}
	}
	add(s.flaky, `if mkdir "/ledger/$run.failed" 2> /dev/null; then exit 3; fi`)
	add(s.hungry, `dd if=/dev/zero of=/dev/null bs=70M count=1 || exit 1`)
	add(s.search, fmt.Sprintf(searchStart, crashingTrial, poorTrial))
	add(s.shipped, `cat rows >> $step`)
	for _, parent := range s.needs {
		add(true, fmt.Sprintf(`{ cat %[1]s; echo "${{ steps.%[1]s.sha }}"; } >> $step`, parent))
		add(r.step(parent).group, `cat ranks/* >> $step`)
	}
	add(true, scriptMiddle)
	add(s.resumes, countEpochs)
	add(s.group, `echo "rank $rank" >> $step; mkdir -p ranks; { echo "$TAG rank $rank"; cat "$state"; } > ranks/$rank`)
	add(s.doomed, `echo "as planned"; exit 3`)
	return strings.Join(append(lines, scriptEnd), "\n")
}

// output returns the bytes that a step must pass on: those of its winner, and of rank 0.
func (r *run) output(s step) []byte { return r.trialOutput(s, s.trials()-1) }

func (r *run) trialOutput(s step, trial int) (out []byte) {
	if s.shipped {
		out = r.data()
	}
	for _, name := range s.needs {
		parent := r.step(name)
		file := r.output(parent)
		out = fmt.Appendf(out, "%s%s\n", file, sha(file))
		for rank := 0; parent.group && rank < parent.ranks(); rank++ {
			out = fmt.Appendf(out, "%s rank %d\n%s", r.tag, rank, allEpochs())
		}
	}
	for line := range r.lines + trial {
		out = fmt.Appendf(out, "%s %s %d\n", r.tag, s.name, line+1)
	}
	if s.resumes {
		out = append(out, allEpochs()...)
	}
	if s.group {
		out = append(out, "rank 0\n"...)
	}
	return append(out, "end\n"...)
}

func allEpochs() (text []byte) {
	for epoch := range epochs {
		text = fmt.Appendf(text, "epoch %d\n", epoch+1)
	}
	return text
}

// data is what submit ships.
func (r *run) data() (data []byte) {
	for line := range r.lines {
		data = fmt.Appendf(data, "%s row %d\n", r.tag, line)
	}
	return data
}

func sha(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
