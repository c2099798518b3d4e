//go:build bench

package bench

import (
	"fmt"
	"strings"
)

// costlyToPlan returns files that are cheap to read. Each has its mistake in its last step, or passes a limit.
func costlyToPlan() [][2]string {
	file := func(settings, steps string) string {
		return "spec:\n  params: {rate: 0.1}\n" + settings + "  steps:\n" + steps + "    - {name: last, run: x, needs: [nobody]}\n"
	}
	// The mistake in such a file is found only after the costly checks.
	late := func(settings, steps string) string {
		return "spec:\n" + settings + "  steps:\n" + steps + "    - {name: last, run: 'echo ${{ steps.nobody.v }}'}\n"
	}
	pod := func(spec string) string { return "jobTemplate: {spec: {template: {spec: {" + spec + "}}}}" }
	env := func(entries string) string { return pod("containers: [{name: main, env: [" + entries + "]}]") }
	commands := func(n int) string { return ": ${{ params.rate }} s#;" + strings.Repeat("a;", n) }
	conditions := func(n int, when string) string {
		return late("", numbered(n, "    - name: s#\n      run: x\n      when: |\n        "+when+"\n"))
	}
	return [][2]string{
		{"2 MiB of commands", file("", numbered(990, "    - {name: s#, run: '"+commands(1000)+"'}\n"))},
		{"a long script in every step", file("", "    - {name: a, run: &r '"+commands(7500)+"'}\n"+numbered(990, "    - {name: s#, run: *r}\n"))},
		{"2 MiB of conditions", file("", numbered(990, "    - {name: s#, run: x, when: '"+strings.Repeat("1==1||", 330)+"1==#'}\n"))},
		{"1,000 short conditions", file("", numbered(990, "    - {name: s#, run: x, when: '"+strings.Repeat("1==1||", 23)+"1==#'}\n"))},
		{"a long condition in every step", file("", "    - {name: a, run: x, when: &w '"+strings.Repeat("params.rate==1||", 250)+"true'}\n"+
			numbered(990, "    - {name: s#, run: x, when: *w}\n"))},
		{"200,000 unknown needs", file("", numbered(990, "    - {name: s#, run: x, needs: ["+numbered(200, "t#,")+"]}\n"))},
		{"240,000 empty steps", "spec: {steps: [" + strings.Repeat("{},", 240_000) + "]}"},
		{"240,000 empty downloads", file("", "    - {name: a, run: x, download: ["+strings.Repeat("{},", 240_000)+"]}\n")},
		{"a long list as every step's axis", strings.Replace(file("", numbered(990, "    - {name: s#, run: x, matrixFrom: {a: params.rate}}\n")),
			"0.1", fmt.Sprintf(`'[%s"last"]'`, numbered(999, `"#`+strings.Repeat("x", 100)+`",`)), 1)},
		{"20,000 variables to merge", file("  "+env(numbered(20_000, "{name: k#},"))+"\n", "    - {name: a, run: x, "+env("{name: z}")+"}\n")},
		{"240,000 empty containers", file("  "+pod("initContainers: ["+strings.Repeat("{},", 240_000)+"]")+"\n", "")},
		{"16 MiB of different pods", file("  "+pod("tolerations: ["+numbered(30_000, "{key: k#},")+"]")+"\n", numbered(990, "    - {name: s#, run: x, image: i#}\n"))},
		{"20,000 containers to merge", late("  "+pod("containers: ["+numbered(20_000, "{name: k#},")+"]")+"\n",
			"    - {name: a, run: x, "+pod("containers: ["+numbered(20_000, "{name: k#},")+"]")+"}\n")},
		{"16 MiB of different pods, and no other mistake", late("  "+pod("tolerations: ["+numbered(30_000, "{key: k#},")+"]")+"\n",
			numbered(990, "    - {name: s#, run: x, image: i#}\n"))},
		{"2 MiB of conditions, with the mistake last", late("", numbered(990, "    - {name: s#, run: x, when: '"+strings.Repeat("1==1||", 330)+"1==#'}\n"))},
		{"2 MiB of lists in conditions, with the mistake last", conditions(500, "[] in ["+strings.Repeat("[],", 1350)+"[#]]")},
		{"2 MiB of sums of lists, with the mistake last", conditions(500, "[#] in ["+strings.Repeat(strings.Repeat("[]+", 200)+"[],", 6)+"]")},
		{"2 MiB of lists nested 240 deep", conditions(500, "# in ["+strings.Repeat(strings.Repeat("[", 240)+strings.Repeat("]", 240)+",", 8)+"1]")},
		{"16 MiB of pods that each add to one large map", late("  "+pod("nodeSelector: {"+numbered(100_000, "k#: a,")+"}")+"\n",
			numbered(990, "    - {name: s#, run: x, node: n#}\n"))},
	}
}
