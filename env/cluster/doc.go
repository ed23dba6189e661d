// Package cluster holds hosts, tasks, the State that says what runs where, and Filter, the one feasibility check.
//
// A Task and a Host are values: nothing edits one after a State or a decision has seen it. The State records all
// that changes, and changes only through Apply. Times are in seconds, and instants are on the State's clock.
package cluster
