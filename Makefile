export CGO_ENABLED = 0
generate:
	@hack/tool controller-gen
	bin/controller-gen object paths=./api/...
manifests:
	@hack/tool controller-gen
	bin/controller-gen crd paths=./api/... output:crd:artifacts:config=config/crd/bases
	test ! -d controllers || bin/controller-gen rbac:roleName=manager-role paths=./controllers/...
