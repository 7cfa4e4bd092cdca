// Package group is the plain data that every part of kgroups shares: groups, their members, their offsets and their
// past. It talks to no broker. Package kgroups reads these values, and has aliases for the common names.
package group
