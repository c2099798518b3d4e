# On a laptop: everything is under dev/, and training is quick.
prefix: file://dev
trees: 10
