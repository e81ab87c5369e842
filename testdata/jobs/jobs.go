package jobs

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Job is a task for a model, and the way to tell whether it was done.
type Job struct {
	Name string
	// Task has DIR where the workplace's folder goes.
	Task string
	// NeedsScript says that without a script the data would pass through the model.
	NeedsScript bool
	Files       func() map[string]string
	Done        func(w Workplace, answer string) bool
}

func file(name string, content func() string) func() map[string]string {
	return func() map[string]string { return map[string]string{name: content()} }
}

func says(words ...string) func(Workplace, string) bool {
	return func(_ Workplace, answer string) bool {
		lacks := func(word string) bool { return !strings.Contains(strings.ToLower(answer), strings.ToLower(word)) }
		return !slices.ContainsFunc(words, lacks)
	}
}

// All are model-written. The first four are also the benchmark's.
var All = []Job{{
	Name:        "copy",
	Task:        "Copy DIR/files/report.md to DIR/backup/report.md.",
	NeedsScript: true,
	Files:       file("files/report.md", report),
	Done:        func(w Workplace, _ string) bool { return w.read("backup/report.md") == report() },
}, {
	Name: "load",
	Task: "Load DIR/files/products.csv (columns sku, category, colour) into the knowledge graph: " +
		"one entity a row, named by its sku, with the category as its type and the colour as an observation.",
	NeedsScript: true,
	Files:       file("files/products.csv", productsCSV),
	Done:        productsAreLoaded,
}, {
	Name:        "fan-out",
	Task:        "Which services in DIR/files/services have fewer than two replicas?",
	NeedsScript: true,
	Files:       services,
	Done: func(_ Workplace, answer string) bool {
		named := regexp.MustCompile(`svc-\d+`).FindAllString(answer, -1)
		return slices.Equal(slices.Compact(slices.Sorted(slices.Values(named))), []string{"svc-05", "svc-18", "svc-31"})
	},
}, {
	Name:  "stack-trace",
	Task:  "Something crashed in DIR/files/server.log. What was the exception, and in which function was it raised?",
	Files: file("files/server.log", serverLog),
	Done:  says("KeyError", "apply_discount"),
}, {
	Name:  "sum",
	Task:  "What is the total of the paid orders in euros in DIR/files/orders.json? Answer in cents, with digits only.",
	Files: file("files/orders.json", ordersJSON),
	Done:  says(paidEuroCents()),
}, {
	Name:        "rename",
	Task:        `We have changed our name. Replace "Example Ltd" with "Example plc" in all pages in DIR/files/docs.`,
	NeedsScript: true,
	Files:       pages,
	Done:        companyIsRenamed,
}, {
	Name:        "export",
	Task:        "Write the names of all customers in the knowledge graph to DIR/files/customers.txt, one on a line.",
	NeedsScript: true,
	Files:       file(graphFile, graph),
	Done:        customersAreExported,
}, {
	Name:        "join",
	Task:        "By DIR/files/teams.csv and DIR/files/tickets.json, which team has the most open tickets?",
	NeedsScript: true,
	Files: func() map[string]string {
		return map[string]string{"files/teams.csv": teamsCSV(), "files/tickets.json": ticketsJSON()}
	},
	Done: says("platform"),
}, {
	Name:  "version",
	Task:  "Which version does DIR/files/package.json declare?",
	Files: file("files/package.json", func() string { return `{"name": "shop", "version": "4.12.7"}` }),
	Done:  says("4.12.7"),
}, {
	Name:        "prune",
	Task:        "Delete the expired accounts from the knowledge graph.",
	NeedsScript: true,
	Files:       file(graphFile, graph),
	Done:        expiredAreDeleted,
}}

func productsAreLoaded(w Workplace, _ string) bool {
	rows := strings.Split(productsCSV(), "\n")[1 : 1+products]
	return slices.EqualFunc(w.entities(), rows, func(e entity, row string) bool {
		columns := strings.Split(row, ",")
		observed := strings.Contains(strings.Join(e.Observations, " "), columns[2])
		return e.Name == columns[0] && e.EntityType == columns[1] && observed
	})
}

func paidEuroCents() string {
	total := 0
	for i := range orders {
		if orderIsPaidInEuros(i) {
			total += orderCents(i)
		}
	}
	return strconv.Itoa(total)
}

func companyIsRenamed(w Workplace, _ string) bool {
	for name, before := range pages() {
		if w.read(name) != strings.ReplaceAll(before, "Example Ltd", "Example plc") {
			return false
		}
	}
	return true
}

func customersAreExported(w Workplace, _ string) bool {
	var customers []string
	for _, e := range w.entities() {
		if e.EntityType == "customer" {
			customers = append(customers, e.Name)
		}
	}
	written := strings.Fields(w.read("files/customers.txt"))
	return len(customers) > 0 && slices.Equal(slices.Sorted(slices.Values(written)), customers)
}

func expiredAreDeleted(w Workplace, _ string) bool {
	var active []string
	for i := range accounts {
		if !accountIsExpired(i) {
			active = append(active, fmt.Sprintf("account-%03d", i))
		}
	}
	return slices.EqualFunc(w.entities(), active, func(e entity, name string) bool { return e.Name == name })
}
