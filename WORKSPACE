workspace(name = "netparity")

load("//third_party:repositories.bzl", "netparity_repositories")

netparity_repositories()
