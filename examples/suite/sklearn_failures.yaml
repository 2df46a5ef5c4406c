# The cases that it is known to fail, and why.
glm-logit-units: &fallback Its Newton solver finds the Hessian singular, warns, and goes on by L-BFGS, which stops far from the optimum.
glm-logit-years: *fallback
glm-poisson-units: *fallback
glm-poisson-years: *fallback
glm-gamma-units: *fallback
multinom-units: *fallback
glm-logit-aliased: It warns, and gives another of the many solutions with R's fitted values.
