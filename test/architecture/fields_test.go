package architecture_test

import "github.com/roiergasias/roiergasias/internal/storage/tree"

// Whether a change to a field gives a step another cache key, or another digest for retry.
type effect int

const (
	ignored effect = iota + 1
	counts
	// countsOnCluster is for what a laptop does not use. The runner's tests cover it.
	countsOnCluster
)

// What happens when someone changes the field of a run that has started.
type freeze int

const (
	// frozen means that a rule of the CRD refuses the change. A rule on a field covers all that is in it.
	frozen freeze = iota + 1
	// control means that the change steers the run, as cancel does.
	control
	// readAtStart means that the change is accepted and does nothing: plan.Begin has recorded what the field decides.
	readAtStart
)

// class says how a field is treated. from and to are two values of it, as YAML, that show this.
// They are set on the step if the field is a step's, and else on the spec.
type class struct {
	cache, reuse effect
	freeze       freeze
	from, to     string
}

// stepFields has every field of a step, and specFields every other field of the spec.
var stepFields = map[string]class{
	"name":          {ignored, ignored, frozen, `name: s`, `name: other`},
	"run":           {counts, counts, frozen, `run: 'true'`, `run: ':'`},
	"shell":         {counts, counts, frozen, ``, `shell: [sh]`},
	"needs":         {ignored, counts, frozen, ``, `needs: []`}, // The cache key has the files that it brings.
	"env":           {counts, counts, frozen, ``, `env: {A: b}`},
	"python":        {counts, counts, frozen, ``, `python: one.txt`},
	"inputs":        {counts, counts, frozen, ``, `inputs: [one, two]`},
	"outputs":       {counts, counts, frozen, ``, `outputs: [out]`},
	"download.url":  {counts, counts, frozen, `download: [{url: 'file://one', path: d}]`, `download: [{url: 'file://two', path: d}]`},
	"download.path": {counts, counts, frozen, `download: [{url: 'file://one', path: d}]`, `download: [{url: 'file://one', path: e}]`},
	// The cache key has the files that a download gave, and a wrong digest fails the step before the cache is asked.
	"download.optional": {ignored, counts, frozen, `download: [{url: 'file://one', path: d}]`, `download: [{url: 'file://one', path: d, optional: true}]`},
	"download.sha256":   {ignored, counts, frozen, `download: [{url: 'file://one', path: d}]`, `download: [{url: 'file://one', path: d, sha256: ` + tree.DigestOf([]byte("one")).Hex() + `}]`},
	"upload.optional":   {ignored, ignored, frozen, ``, ``}, // An upload is refused with either.
	"upload.sha256":     {ignored, ignored, frozen, ``, ``},
	"upload.url":        {ignored, counts, frozen, `upload: [{url: 'file://a', path: out}]`, `upload: [{url: 'file://b', path: out}]`}, // A cache hit uploads again.
	"upload.path":       {counts, counts, frozen, `upload: [{url: 'file://a', path: out}]`, `upload: [{url: 'file://a', path: one}]`},
	"matrix":            {counts, counts, frozen, `matrix: {x: [a]}`, `matrix: {x: [b]}`},
	"matrixFrom":        {counts, counts, frozen, `matrixFrom: {x: steps.first.a}`, `matrixFrom: {x: steps.first.b}`},
	"combinations":      {counts, counts, frozen, `combinations: [{x: a}]`, `combinations: [{x: b}]`},
	"combinationsFrom":  {counts, counts, frozen, `combinationsFrom: steps.first.c`, `combinationsFrom: steps.first.d`},
	// A combination's cache key has its own axes, and nothing of the others.
	"exclude":               {ignored, counts, frozen, `matrix: {x: [a, b]}`, `matrix: {x: [a, b]}, exclude: [{x: a}]`},
	"sample.count":          {ignored, counts, frozen, sample(`count: 2`, `min: 1, max: 9`), sample(`count: 1`, `min: 1, max: 9`)},
	"sample.seed":           {counts, counts, frozen, oneDraw(`min: 1, max: 9`), sample(`count: 1, seed: 1`, `min: 1, max: 9`)},
	"sample.ranges.min":     {counts, counts, frozen, oneDraw(`min: 1, max: 9`), oneDraw(`min: 2, max: 9`)},
	"sample.ranges.max":     {counts, counts, frozen, oneDraw(`min: 1, max: 9`), oneDraw(`min: 1, max: 8`)},
	"sample.ranges.log":     {counts, counts, frozen, oneDraw(`min: 1, max: 9`), oneDraw(`min: 1, max: 9, log: true`)},
	"sample.ranges.integer": {counts, counts, frozen, oneDraw(`min: 1, max: 9`), oneDraw(`min: 1, max: 9, integer: true`)},
	"sample.ranges.choices": {counts, counts, frozen, oneDraw(`choices: [a]`), oneDraw(`choices: [b]`)},

	"best.max":       {ignored, counts, frozen, `matrix: {x: [a]}`, `matrix: {x: [a]}, best: {max: v}`},
	"best.min":       {ignored, counts, frozen, `matrix: {x: [a]}`, `matrix: {x: [a]}, best: {min: v}`},
	"best.stopAfter": {ignored, counts, frozen, `matrix: {x: [a]}, best: {max: v}`, `matrix: {x: [a]}, best: {max: v, stopAfter: 2}`},
	"maxFailures":    {ignored, ignored, frozen, `matrix: {x: [a]}`, `matrix: {x: [a]}, maxFailures: 1`},
	"parallelism":    {ignored, ignored, frozen, `matrix: {x: [a]}`, `matrix: {x: [a]}, parallelism: 1`},
	"when":           {ignored, counts, frozen, ``, `when: 'true'`},
	"approval":       {ignored, ignored, frozen, ``, `approval: true`},
	"retries":        {ignored, ignored, frozen, ``, `retries: 1`},
	"timeout":        {ignored, ignored, frozen, ``, `timeout: 1h`},
	"cache":          {counts, ignored, frozen, ``, `cache: false`},
	"replicas":       {counts, counts, frozen, ``, `replicas: 1`},
	"idleTimeout":    {ignored, ignored, frozen, ``, `idleTimeout: 1h`},
	"maxMemory":      {ignored, ignored, frozen, `resources: {limits: {memory: 1Gi}}`, `resources: {limits: {memory: 1Gi}}, maxMemory: 2Gi`},
	"isolate":        {ignored, ignored, frozen, ``, `isolate: true`},

	// The CLI writes these when it expands uses. The calls decide only the directory of a sweep's outputs.
	"origin.file":       {ignored, ignored, frozen, ``, `origin: {file: other.yaml}`},
	"origin.calls":      {ignored, ignored, frozen, ``, `origin: {calls: [g]}`},
	"origin.references": {counts, counts, frozen, ``, `origin: {references: {params.p: 'other ${{ params.p }}'}}`},
}

// podFields are fields of both.
var podFields = map[string]class{
	"image":              {countsOnCluster, counts, frozen, ``, `image: other`},
	"node":               {ignored, ignored, frozen, ``, `node: gpu`},
	"resources.limits":   {ignored, ignored, frozen, ``, `resources: {limits: {cpu: "1"}}`},
	"resources.requests": {ignored, ignored, frozen, ``, `resources: {requests: {cpu: "1"}}`},
	// Of a jobTemplate only the image and the variables of the first container count.
	"jobTemplate": {countsOnCluster, counts, frozen, ``, `jobTemplate: {spec: {template: {spec: {containers: [{env: [{name: A}]}]}}}}`},

	"envFrom.prefix":                {countsOnCluster, counts, frozen, secret(`a`), `envFrom: [{prefix: A, secretRef: {name: a}}]`},
	"envFrom.secretRef.name":        {countsOnCluster, counts, frozen, secret(`a`), secret(`b`)},
	"envFrom.secretRef.optional":    {countsOnCluster, counts, frozen, secret(`a`), secret(`a, optional: true`)},
	"envFrom.configMapRef.name":     {countsOnCluster, counts, frozen, configMap(`a`), configMap(`b`)},
	"envFrom.configMapRef.optional": {countsOnCluster, counts, frozen, configMap(`a`), configMap(`a, optional: true`)},
}

// laterPodFields are fields of both that came after the CRD's rules were released. The workflow's are read at the start.
var laterPodFields = map[string]class{
	"entrypoint":                 {countsOnCluster, counts, frozen, ``, `entrypoint: true`},
	"workspace.size":             {ignored, ignored, frozen, ``, `workspace: {size: 1Gi}`},
	"workspace.storageClassName": {ignored, ignored, frozen, `workspace: {size: 1Gi}`, `workspace: {size: 1Gi, storageClassName: fast}`},
}

var specFields = map[string]class{
	"params":  {counts, counts, frozen, ``, `params: {p: other}`},
	"env":     {counts, counts, frozen, ``, `env: {A: b}`},
	"python":  {counts, counts, readAtStart, ``, `python: one.txt`},
	"files":   {counts, counts, frozen, ``, `files: {one: other}`},
	"timeout": {ignored, ignored, frozen, ``, `timeout: 1h`},
	"handoff": {ignored, ignored, frozen, ``, `handoff: Early`},
	"rerun":   {counts, ignored, frozen, ``, `rerun: [s]`}, // It skips the cache, and is compared apart from the digest.
	"resume":  {ignored, ignored, readAtStart, ``, `resume: true`},
	"until":   {ignored, ignored, readAtStart, ``, `until: s`},
	"root":    {ignored, ignored, readAtStart, ``, `root: ..`}, // The keys have the code that it selects.

	"notify.events":     {ignored, ignored, readAtStart, `notify: [{secretName: a}]`, `notify: [{secretName: a, events: [Failed]}]`},
	"notify.secretName": {ignored, ignored, readAtStart, ``, `notify: [{secretName: a}]`},

	"parallelism":      {ignored, ignored, control, ``, `parallelism: 1`},
	"ttlAfterFinished": {ignored, ignored, control, ``, `ttlAfterFinished: 1d`},

	// These have no example, because a run with another value does not run the same step.
	"rerunCombinations": {ignored, ignored, readAtStart, ``, ``},
	"suspend":           {ignored, ignored, control, ``, ``},
	"cancel":            {ignored, ignored, control, ``, ``},
	"cancelFinally":     {ignored, ignored, control, ``, ``},
	"approved":          {ignored, ignored, control, ``, ``},
	"reuse":             {ignored, ignored, frozen, ``, ``},
	"workflowYAML.name": {ignored, ignored, frozen, ``, ``},
	"workflowYAML.yaml": {ignored, counts, frozen, ``, ``},

	// Another store has other results, so its address need not be in a key.
	"store.url":        {ignored, ignored, frozen, ``, `store: {url: 's3://other'}`},
	"store.secretName": {ignored, ignored, frozen, ``, `store: {url: 's3://b', secretName: a}`},
	"store.claimName":  {ignored, ignored, frozen, ``, `store: {claimName: a}`},

	// The client writes these from the code. The cache key has the files themselves.
	"source.configMapName":     {ignored, ignored, frozen, ``, ``},
	"source.manifest":          {ignored, ignored, frozen, ``, ``},
	"source.data":              {ignored, ignored, frozen, ``, ``}, // retry compares each download by itself.
	"source.digest":            {ignored, ignored, frozen, ``, ``},
	"source.digestWithoutFile": {ignored, ignored, frozen, ``, ``},
	"source.inputs":            {ignored, counts, frozen, ``, ``},
	"source.python":            {ignored, counts, frozen, ``, ``},
	"source.unmatched":         {ignored, ignored, frozen, ``, ``},
	"source.warnings":          {ignored, ignored, frozen, ``, ``},
}

func sample(fields, x string) string { return `sample: {` + fields + `, ranges: {x: {` + x + `}}}` }
func oneDraw(x string) string        { return sample(`count: 1`, x) }

func secret(name string) string    { return `envFrom: [{secretRef: {name: ` + name + `}}]` }
func configMap(name string) string { return `envFrom: [{configMapRef: {name: ` + name + `}}]` }
