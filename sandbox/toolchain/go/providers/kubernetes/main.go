// Serves Pulumi's Kubernetes provider. Its own entry point embeds generated files that the Go module leaves out;
// they only feed SDK generation, so an empty schema does.
package main

import "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"

// Stamped at build time.
var version string

func main() {
	provider.Serve("kubernetes", version, []byte("{}"), nil)
}
