// Beta is the second of two modules.
package main

import "example.com/alpha"

func main() {
	println(alpha.Value())
}
