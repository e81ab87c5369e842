package args

import "github.com/phi/phi/catalog/rawjson"

// Prepared is a call's arguments, repaired and checked.
type Prepared struct {
	Args rawjson.Object
	// Faults are certainly wrong, so the call is not worth sending.
	Faults []Fault
	// Doubts break the schema in ways that servers often accept. They may explain an error afterwards.
	Doubts []Fault
}

// Prepare repairs what is unambiguous in the arguments, and reports what is still wrong.
func (s *Schema) Prepare(arguments rawjson.Object) Prepared {
	repaired, faults := s.Repair(arguments)
	return Prepared{Args: repaired, Faults: append(faults, s.Slips(repaired)...)}
}
