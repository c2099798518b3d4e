# On the cluster of `make cluster`. Put your own bucket, image and Secret here.
prefix: s3://test/production
store: s3://test/runs
credentials: s3-credentials
image: localhost:5000/library/sklearn:latest
trees: 100
