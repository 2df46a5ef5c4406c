# The cases that it is known to fail, and why.
coxph-years: Newton's method stops at a tenth of the estimates, and warns. With the year centred it gives R's.
coxph-aliased: It raises a ConvergenceError that names collinearity.
survfit-quartiles-flat: Where the curve is flat at the quantile, it gives an end of that stretch, and R the middle.
