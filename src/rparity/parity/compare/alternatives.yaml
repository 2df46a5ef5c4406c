# For each cause, the names of the reference's alternatives that show it, and the words for them.
# A name is a regular expression, and {} in the words stands for what it captures.
Different rows:
  complete_rows: the estimates are R's on the rows that are complete in every column, as after
    dropna(). R looks only at the formula's variables, so pass those as subset=.
Probit for logit:
  probit: the numbers are R's under the probit link, the default of statsmodels' OrderedModel.
    Pass distr="logit"; for a binary outcome use Logit.
Logit for probit:
  logit: the numbers are R's under the logit link. Use Probit, or distr="probit" in OrderedModel.
The hurdle's censored zero part:
  censored_zeros: the candidate's is a censored Poisson, as in statsmodels' HurdleCountModel, and
    R's a logit. Fit Logit to y > 0 and a truncated model to the rest, or give R zero_dist="poisson".
theta is fixed at 1:
  theta_one: that is the default of statsmodels' NegativeBinomial family, where R estimates it.
    Pass NegativeBinomial(alpha=1 / theta).
scikit-learn's default penalty:
  default_penalty: the estimates are those of a ridge at C=1 or alpha=1, where R has no penalty.
    Pass C=numpy.inf (alpha=0 to a regressor), solver="newton-cholesky" and tol=1e-12.
glmnet's lambda scale:
  raw_columns: the candidate penalizes the predictors in their own units, and glmnet their z-scores.
    Fit the output of StandardScaler, and transform the coefficients back.
  summed_loss: the candidate adds the penalty to the summed loss, on raw predictors. glmnet adds it
    to the mean loss, on z-scores. On z-scores, use Lasso(alpha=lambda), Ridge(alpha=n * lambda /
    sd(y)) or LogisticRegression(C=1 / (n * lambda)).
  unscaled_outcome: the candidate scales the predictors, but not the outcome. glmnet divides the
    ridge's part of a Gaussian penalty by the outcome's standard deviation.
  z_scores: the candidate's coefficients are those of z-scores, which glmnet transforms back.
Errors with theta free:
  theta_free: the negative binomial's standard errors come from the observed information of all
    parameters. R's glm.nb holds theta fixed at its estimate. For R's, use statsmodels' GLM with
    family=NegativeBinomial(alpha=1 / theta), and fit(tol=1e-14).
Observed for expected information:
  observed_information: the standard errors come from the observed information, and R's from the
    expected one. statsmodels' GLM gives R's.
Errors of each part alone:
  separate_parts: the standard errors leave out the covariance between the count part and the zero
    part, as the Hessian of statsmodels' ZeroInflatedPoisson does. For R's, invert minus
    statsmodels.tools.numdiff.approx_hess(params, model.loglike).
Errors with the variances free:
  variances_free: the standard errors come from the information of all parameters, as in
    statsmodels' MixedLM. lme4 holds the variances at their estimates.
Errors from Fisher's information:
  fisher_errors: the standard errors invert X'WX. logistf adds the leverages to the weights.
ML for REML:
  by_ml: the numbers are R's by maximum likelihood, whose variances and standard errors are smaller.
    Pass reml=True to MixedLM's fit(), or give R reml=False.
REML for ML:
  by_reml: the numbers are R's by REML. Pass reml=False to MixedLM's fit(), or give R reml=True.
Breslow ties:
  breslow: the numbers are R's with Breslow's handling of tied times, the default of statsmodels'
    PHReg, SAS and Stata. Pass ties="efron", or give R ties="breslow".
Efron ties:
  efron: the numbers are R's with Efron's handling of tied times. Give both the same `ties`.
Censoring for the event:
  other_status: the numbers are R's with the two swapped, and Breslow's ties. Code the event as 1.
Profile for Wald:
  profile: the candidate has profile-likelihood confidence intervals, as R's confint() gives, and
    the reference has Wald intervals. Ask it for coefficients(interval="profile").
Weights dropped:
  no_weights: the numbers are R's with every weight 1.
Offset dropped:
  no_offset: the numbers are R's without the offset.
Aliased terms shared out:
  least_norm: the candidate has the minimum-norm solution, as from a pseudo-inverse, where R drops
    the last of the collinear predictors. The fitted values are the same.
Another aliased term dropped:
  dropped_\d+: R drops the last of the collinear predictors. The fitted values are the same.
Limits on another scale:
  limits_(.+): the confidence limits are R's with conf_type="{}".
Another HC type:
  (HC\d): the standard errors are R's {}, of independent rows. Give both the same type, by `vcov`
    and `cluster` here and `cov_type` in statsmodels.
Another kind of error:
  model_errors: the standard errors are model-based, where the reference has robust (sandwich) ones.
  (iid|nid|ker): the standard errors are R's with se="{}".
Prewhitening:
  not_prewhitened: the Newey-West standard errors are not prewhitened, as in statsmodels and Stata;
    R prewhitens. Give R prewhite=False.
  prewhitened: the Newey-West standard errors are prewhitened, as by R's default.
Huber's own constants:
  huber_constants: the numbers are R's with the exact quartile for 0.6745 in the scale, and n for
    n - 1 in the correction of the standard errors, as in statsmodels' RLM.
Another ANOVA type:
  type_(\d): the tests are R's of type {}. Give both the same, by `type` here and `typ` in
    statsmodels.
  type_3_as_coded: the tests are of type III under the fit's own contrasts, which tests each main
    effect at a reference level. Use contrasts that sum to zero, as C(g, Sum) in statsmodels.
Another level:
  level_(\d+): the confidence intervals are R's at {}%.
Another likelihood:
  other_likelihood: the candidate's uses Pearson's dispersion and inverse-variance weights, as
    statsmodels' GLM does. R's uses the deviance over n, and takes a binomial's weights as trials.
R's unrepaired answer:
  unrepaired: the numbers are those of R's default call, which goes wrong here. The reference's
    warnings say how.
