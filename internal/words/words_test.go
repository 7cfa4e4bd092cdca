package words

import "testing"

func TestRatesHaveNoExponent(t *testing.T) {
	for rate, want := range map[float64]string{0.0000664: "0.000066", 2.54: "2.5", 9.96: "10", 1234.5: "1,235"} {
		if have := Rate(rate); have != want {
			t.Errorf("%v is written as %s", rate, have)
		}
	}
}
