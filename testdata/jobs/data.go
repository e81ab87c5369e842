package jobs

import (
	"encoding/json"
	"fmt"
	"strings"
)

// The data is made up by formula, so that each run has the same.

func pick(i int, choices ...string) string { return choices[i*7%len(choices)] }

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func array(n int, item func(i int) string) string {
	return "[" + strings.Join(strings.Split(strings.TrimSpace(lines(n, item)), "\n"), ",") + "]"
}

func report() string {
	return lines(2400, func(i int) string {
		region := pick(i, "north", "south", "east")
		const format = `Section %d: sales in the %s rose by %d%%, and "returns" fell to %d units.`
		return fmt.Sprintf(format, i, region, i%17, i*31)
	})
}

const products = 5000

func productsCSV() string {
	return "sku,category,colour\n" + lines(products, func(i int) string {
		return fmt.Sprintf("P%05d,%s,%s", i, pick(i, "lamp", "chair", "desk"), pick(i, "red", "green", "blue", "grey"))
	})
}

func services() map[string]string {
	files := map[string]string{}
	for i := range 40 {
		replicas := 2 + i%3
		if i%13 == 5 {
			replicas = 1
		}
		env := array(30, func(j int) string { return fmt.Sprintf(`{"name": "SETTING_%d", "value": "%d"}`, j, i*j) })
		const format = `{"name": "svc-%02d", "spec": {"replicas": %d, "env": %s}}`
		files[fmt.Sprintf("files/services/svc-%02d.json", i)] = fmt.Sprintf(format, i, replicas, env)
	}
	return files
}

const stackTrace = `2026-03-02T10:41:07Z ERROR request failed
Traceback (most recent call last):
  File "/srv/app/api.py", line 88, in handle
    return checkout(cart)
  File "/srv/app/billing.py", line 214, in apply_discount
    rate = RATES[coupon.kind]
KeyError: 'seasonal'`

func serverLog() string {
	return lines(27_000, func(i int) string {
		if i == 17_431 {
			return stackTrace
		}
		const format = "2026-03-02T%02d:%02d:%02dZ INFO GET /api/items/%d status=200 bytes=%d took=%dms"
		return fmt.Sprintf(format, i/3600, i/60%60, i%60, i*13, 900+i%700, i%90)
	})
}

const orders = 20_000

func orderIsPaidInEuros(i int) bool { return i%5 != 0 && pick(i, "EUR", "USD", "GBP") == "EUR" }

func orderCents(i int) int { return 500 + i*37%9000 }

func ordersJSON() string {
	return `{"orders": ` + array(orders, func(i int) string {
		status := "paid"
		if i%5 == 0 {
			status = "refunded"
		}
		const format = `{"id": %d, "status": %q, "total": {"cents": %d, "currency": %q}}`
		return fmt.Sprintf(format, i, status, orderCents(i), pick(i, "EUR", "USD", "GBP"))
	}) + "}"
}

func pages() map[string]string {
	files := map[string]string{}
	for i := range 30 {
		files[fmt.Sprintf("files/docs/page-%d.md", i)] = lines(60, func(j int) string {
			if i%4 != 0 && j%19 == i%19 {
				return "This product is sold by Example Ltd, who also support it."
			}
			return fmt.Sprintf("Step %d: open the settings, and choose option %d.", j, i+j)
		})
	}
	return files
}

const accounts = 600

func accountIsExpired(i int) bool { return i%7 == 3 }

func graph() string {
	return lines(accounts, func(i int) string {
		status := "status: active"
		if accountIsExpired(i) {
			status = "status: expired"
		}
		line, _ := json.Marshal(entity{
			Type:         "entity",
			Name:         fmt.Sprintf("account-%03d", i),
			EntityType:   pick(i, "customer", "supplier"),
			Observations: []string{status, fmt.Sprintf("seats: %d", 1+i%40)},
		})
		return string(line)
	})
}

func teamsCSV() string {
	return "user_id,team\n" + lines(800, func(i int) string {
		return fmt.Sprintf("%d,%s", i, pick(i, "billing", "search", "mobile", "platform", "growth"))
	})
}

// ticketsJSON gives the team "platform" the most open tickets, and "billing" the most of any state.
func ticketsJSON() string {
	return array(6000, func(i int) string {
		user := i % 800
		if i%3 == 0 {
			user = i % 160 * 5
		}
		state := "closed"
		if i%3 != 0 && (i%4 == 0 || user%5 == 4) {
			state = "open"
		}
		return fmt.Sprintf(`{"id": %d, "assignee": %d, "state": %q, "title": "Ticket number %[1]d"}`, i, user, state)
	})
}
