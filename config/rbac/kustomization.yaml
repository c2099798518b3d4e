resources:
  - role.yaml # generated from the markers in controllers/
  - manager.yaml
  - leader_election.yaml
  - metrics.yaml
  - users.yaml
