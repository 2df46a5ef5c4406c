# The cases that it is known to fail, and why.
lm-units: &pinv Its pseudo-inverse keeps under 3 digits on predictors that differ in scale by 1e14.
glm-logit-units: *pinv
glm-poisson-units: *pinv
glm-gamma-units: *pinv
rlm-units: *pinv
rq-units: Its pseudo-inverse drops the predictor with the smallest scale.
lm-zero-weights: It counts rows of weight zero in the degrees of freedom, so its standard errors are too small.
glm-logit-zero-weights: Its nobs counts rows of weight zero. The coefficients agree.
glm-quasibinomial: With successes and failures, scale="X2" leaves the trials out, so the standard errors are a third of R's. Its own pearson_chi2 has them.
glm_nb-units: &overflow Its optimizer overflows on predictors this large, and gives NaN or stays at its start.
glm_nb-years: *overflow
zeroinfl-units: *overflow
zeroinfl-years: *overflow
hurdle-units: *overflow
zeroinfl-plain: &parts Its Hessian lacks the block between the count part and the zero part.
zeroinfl-numeric: *parts
zeroinfl-missing: *parts
zeroinfl-offset: *parts
hurdle-plain: &censored Its zero part is a censored Poisson, where the case has a logit.
hurdle-numeric: *censored
hurdle-missing: *censored
polr-units: &singular Its numerical Hessian is singular on predictors that differ in scale by 1e14.
clm-units: *singular
multinom-units: &stalls Newton's method does not converge on predictors that differ in scale by 1e14, and warns.
coxph-units: *stalls
rq-iid: It estimates the density by a kernel, where quantreg fits the sorted residuals.
coxph-aliased: It does not find the aliased predictor, and gives no standard errors.
survfit-weights: With freq_weights, its standard errors are up to 2.7 times those of Greenwood's formula.
survfit-quartiles-flat: Where the curve is flat at the quantile, it gives the end of that stretch, and R the middle.
