// Package alpha is the first of two modules.
package alpha

// Value is what beta prints.
func Value() string {
	return "one"
}
