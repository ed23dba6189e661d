package rvtools

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/berth/berth/api"
	"github.com/berth/berth/tests/playtest"
)

var sheets = map[string][][]any{
	"vHost": {
		{"Host", "Datacenter", "Cluster", "in Maintenance Mode", "# CPU", "# Cores", "# Memory"},
		{"esx1", "dc", "prod", false, 2, 4, 65536},
		{"esx2", "dc", "prod", true, 2, 8, 65536},
		{"lone", "dc", "", false, 1, 4, 16384},
	},
	"vInfo": {
		{"VM", "Powerstate", "Template", "CPUs", "Memory", "Cluster rule(s)", "Backup", "backup", "Host"},
		{"web", "poweredOn", false, 8, 4096, "", "", "", "esx1"},
		{"db", "poweredOn", false, 4, 16384, "Anti Affinity", "", "", "esx1"},
		{"web", "poweredOn", false, 1, 512, "", "", "", "lone"},
		{"old", "poweredOff", false, 2, 2048, "", "", "", "gone"},
		{"gold", "poweredOff", true, 2, 2048, "", "", "", "esx1"},
		{"Total", "", "", 18, 25216, "", "", "", ""},
		{"vCLS-1", "poweredOn", false, 1, 128, "", "", "", "esx1"},
	},
}

// esx1 runs 12 vCPUs on 4 cores, so its cluster takes 3 for each. The host in no cluster takes the least, which is 1.
const want = "esx1 dc/prod 12 65536Mi: web 8 4096Mi, db 4 16384Mi is in a DRS rule,\n" +
	"esx2 dc/prod 24 65536Mi closed:\n" +
	"lone dc/lone 4 16384Mi: web (2, on lone) 1 512Mi,\n"

func brief(hosts []api.Host) (text string) {
	for _, h := range hosts {
		text += fmt.Sprint(h.ID, " ", h.Labels[clusterLabel], " ", h.Capacity["cpu"], " ", h.Capacity["memory"])
		if h.Unschedulable {
			text += " closed"
		}
		text += ":"
		for _, vm := range h.Tasks {
			line := fmt.Sprint(" ", vm.ID, " ", vm.Request["cpu"], " ", vm.Request["memory"], " ", vm.PinReason)
			text += strings.TrimRight(line, " ") + ","
		}
		text += "\n"
	}
	return text
}

func workbook(t *testing.T) string {
	book := excelize.NewFile()
	for name, rows := range sheets {
		_, _ = book.NewSheet(name)
		for i, row := range rows {
			if err := book.SetSheetRow(name, fmt.Sprint("A", i+1), &row); err != nil {
				t.Fatal(err)
			}
		}
	}
	path := filepath.Join(t.TempDir(), "RVTools_export_all.XLSX")
	if err := book.SaveAs(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// folder writes the sheets as CSV files, each changed by some replacements.
func folder(t testing.TB, separator string, replacements ...string) string {
	dir := t.TempDir()
	for name, rows := range sheets {
		text := ""
		for _, row := range rows {
			var cells []string
			for _, cell := range row {
				cells = append(cells, fmt.Sprint(cell))
			}
			text += strings.Join(cells, separator) + "\r\n"
		}
		text = strings.NewReplacer(replacements...).Replace(text)
		if err := os.WriteFile(filepath.Join(dir, "RVTools_tab"+name+".csv"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAnInventoryAsPeopleExportIt(t *testing.T) {
	for name, path := range map[string]string{
		"a workbook":       workbook(t),
		"a folder":         folder(t, ",", "true", "True", "false", "False"),
		"one of its files": filepath.Join(folder(t, ","), "RVTools_tabvInfo.csv"),
		"English numbers":  folder(t, ",", "4096", `"4,096"`, "65536", `"65,536"`),
		"German numbers":   folder(t, ";", "4096", "4.096", "65536", "65.536", "true", "WAHR"),
	} {
		hosts, assumed, err := Read(path, 0)
		if got := brief(hosts); !Is(path) || err != nil || got != want {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
		text := fmt.Sprint(assumed)
		if !strings.Contains(text, "1 to 3 vCPUs") || !strings.Contains(text, "powered on: 1") {
			t.Errorf("%s: it assumes %s", name, text)
		}
	}
}

func TestAGivenRatioHoldsForEveryHost(t *testing.T) {
	hosts, _, err := Read(folder(t, ","), 2.5)
	if err != nil || hosts[0].Capacity["cpu"] != "10" || hosts[2].Capacity["cpu"] != "10" {
		t.Errorf("%v\n%s", err, brief(hosts))
	}
}

func TestABadInventoryNamesTheCause(t *testing.T) {
	notAWorkbook := filepath.Join(t.TempDir(), "old.xls")
	if err := os.WriteFile(notAWorkbook, []byte("text"), 0o644); err != nil {
		t.Fatal(err)
	}
	for path, words := range map[string]string{
		t.TempDir():                                  "has one file such as RVTools_tabvHost.csv",
		notAWorkbook:                                 "cannot be read as an .xlsx workbook",
		folder(t, ",", "# Cores", "Cores"):           `lacks the columns ["# Cores"]`,
		folder(t, ",", "lone,dc", "other,dc"):        `line 4: column "host": "lone" is not in the sheet vHost`,
		folder(t, ",", "db,poweredOn", "db,running"): `"running" is not poweredOn, poweredOff or suspended`,
		folder(t, ",", "db,poweredOn", ",poweredOn"): `column "vm": "" is empty`,
		folder(t, ",", ",512,", ",0.5,"):             `"0.5" is not a whole number`,
		folder(t, ",", "esx2,dc,prod", "ESX1,dc,a"):  "is empty or repeated",
	} {
		_, _, err := Read(path, 0)
		playtest.Refused(t, err, words)
	}
}

// FuzzSheets reads any two texts as an inventory. Each VM that is accepted has an ID of its own, and a size.
func FuzzSheets(f *testing.F) {
	dir := folder(f, ",")
	hostFile, vmFile := filepath.Join(dir, "RVTools_tabvHost.csv"), filepath.Join(dir, "RVTools_tabvInfo.csv")
	hostSheet, _ := os.ReadFile(hostFile)
	vmSheet, _ := os.ReadFile(vmFile)
	f.Add(hostSheet, vmSheet)
	f.Fuzz(func(t *testing.T, hostSheet, vmSheet []byte) {
		err := errors.Join(os.WriteFile(hostFile, hostSheet, 0o600), os.WriteFile(vmFile, vmSheet, 0o600))
		if err != nil {
			t.Fatal(err)
		}
		hosts, _, err := Read(dir, 0)
		if err != nil {
			return
		}
		ids := map[string]bool{}
		for _, h := range hosts {
			for _, vm := range h.Tasks {
				if ids[vm.ID] || vm.ID == "" || strings.HasPrefix(string(vm.Request["cpu"]), "-") {
					t.Fatal(brief(hosts))
				}
				ids[vm.ID] = true
			}
		}
	})
}
