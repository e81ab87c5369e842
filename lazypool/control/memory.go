package control

// A Memory is how much of the machine's memory each process held at one moment.
type Memory struct {
	resident map[int]int64 // bytes, by process
	children map[int][]int
}

// MeasureMemory looks at all processes. On Windows, and for a process that
// cannot be seen, the figures are 0.
func MeasureMemory() Memory {
	m := Memory{resident: map[int]int64{}, children: map[int][]int{}}
	eachProcess(func(pid, parent int, resident int64) {
		m.resident[pid] = resident
		if parent != 0 && parent != pid {
			m.children[parent] = append(m.children[parent], pid)
		}
	})
	return m
}

// Of returns the resident bytes of one process.
func (m Memory) Of(pid int) int64 { return m.resident[pid] }

// OfTree returns the resident bytes of a process and its descendants, since
// what phi starts is often just a launcher, such as npx.
func (m Memory) OfTree(pid int) int64 {
	total := m.resident[pid]
	for _, child := range m.children[pid] {
		total += m.OfTree(child)
	}
	return total
}
