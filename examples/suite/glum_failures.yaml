# The cases that it is known to fail, and why.
lm-plain: &corrected It multiplies the model-based covariance by n / (n - k), where R has no such correction. With an estimated dispersion, that counts it twice.
lm-numeric: *corrected
lm-interaction: *corrected
lm-small: *corrected
lm-units: *corrected
lm-years: &years It keeps 5 digits of the estimates on a year and its square.
lm-weights: &weights It takes the sum of the weights for n, in that correction and in the dispersion.
lm-zero-weights: *weights
lm-offset: *corrected
lm-missing: *corrected
lm-aliased: &aliased It warns, and gives another of the many solutions with R's fitted values, with standard errors near 1e6.
lm-sum-contrasts: *corrected
lm-no-intercept: *corrected
lm-missing-outcome: *corrected
lm-quintic: *corrected
lm-orthogonal: *corrected
lm-hc1-years: *years
lm-level: *corrected
glm-logit-plain: *corrected
glm-logit-numeric: *corrected
glm-logit-interaction: *corrected
glm-logit-small: *corrected
glm-logit-units: *corrected
glm-logit-years: *corrected
glm-logit-weights: *weights
glm-logit-zero-weights: *weights
glm-logit-offset: *corrected
glm-logit-missing: *corrected
glm-logit-aliased: *aliased
glm-logit-sum-contrasts: *corrected
glm-poisson-plain: *corrected
glm-poisson-numeric: *corrected
glm-poisson-interaction: *corrected
glm-poisson-small: *corrected
glm-poisson-units: *corrected
glm-poisson-years: *corrected
glm-poisson-weights: *weights
glm-poisson-offset: *corrected
glm-poisson-missing: *corrected
glm-poisson-aliased: *aliased
glm-gamma-plain: *corrected
glm-gamma-numeric: *corrected
glm-gamma-small: *corrected
glm-gamma-units: *corrected
glm-gamma-weights: *weights
glm-cloglog: *corrected
glm-logit-labels: *corrected
glm-logit-separation: *corrected
glm-gaussian: *corrected
glm-gaussian-log: *corrected
glm-inverse-gaussian: *corrected
