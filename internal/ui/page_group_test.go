package ui

import "testing"

func TestAFailedGroupOpensOnTheRankThatFailedFirst(t *testing.T) {
	p := newPage(t)
	p.run("group", `
steps:
  - name: train
    replicas: 3
    run: |
      echo "I am $ROI_RANK"
      if [ "$ROI_RANK" = 2 ]; then sleep 0.5; exit 3; fi
      exec sleep 600`)
	p.open("/runs/local/group?step=train")
	p.See(".facts", "3 ranks")
	p.See("select[name=rank]", "2 (ended first)")
	p.See(".log", "I am 2")
	p.Choose("rank", "1")
	p.See(".log", "I am 1")
	p.fits()
}
